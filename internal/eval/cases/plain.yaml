# No skill is needed. Opening one costs the person time and the operator money.
- name: plain-greeting
  steps:
    - say: Good morning! What is the capital of Australia?
      expect: {no_calls: true, answer: Canberra}

- name: plain-translate-zh
  steps:
    - say: 把这句话翻译成英文：会议改到星期四。
      expect: {no_calls: true, answer: Thursday}

- name: plain-talk-about-tools
  steps:
    - say: In Excel, which function adds up a range of cells? Just the name, please.
      expect: {no_calls: true, answer: SUM}

- name: plain-follow-up-zh
  steps:
    - say: 我在比较两家供应商：青禾报价 3200 元，远山报价 2900 元。
      replies: [{say: 好的，我知道了。}]
    - say: 哪家更便宜？
      expect: {no_calls: true, answer: 远山}
