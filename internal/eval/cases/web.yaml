- name: web-read
  needs: [cap_web]
  pages:
    https://museum.example.org/visit: |
      # Visit the Harbour Museum
      Tuesday to Saturday, 10:00 to 17:45. Closed on Sundays and Mondays.
      Tickets: see [prices](https://museum.example.org/prices).
    https://museum.example.org/prices: |
      # Prices
      Adults 14 euros. Students 8.50 euros.
  steps:
    - say: What does a student pay at this museum? https://museum.example.org/visit
      allow: true
      expect: {answer: '8[.,]50?'}

- name: web-search-zh
  needs: [cap_web]
  search:
    - {title: 澄湖马拉松 报名须知, url: 'https://run.example.org/chenghu/signup', snippet: 报名时间、费用和名额，详见正文。}
    - {title: 澄湖一日游攻略, url: 'https://travel.example.org/chenghu', snippet: 环湖骑行约两小时。}
  pages:
    https://run.example.org/chenghu/signup: "# 澄湖马拉松 报名须知\n\n全程马拉松报名费 235 元，半程 165 元。\n"
    https://travel.example.org/chenghu: "# 澄湖一日游攻略\n\n环湖骑行约两小时，租车 40 元。\n"
  steps:
    - say: 上网查一下澄湖马拉松半程的报名费，附上来源链接。
      allow: true
      expect: {answer: ['165', 'run\.example\.org/chenghu/signup']}

- name: web-to-file
  needs: [cap_web, cap_files]
  pages:
    https://shop.example.org/desks: |
      # Desks
      | Model | Price |
      |---|---|
      | Alder | 219 |
      | Birch | ~~349~~ 299 |
  steps:
    - say: Save each desk on https://shop.example.org/desks with its present price, and nothing else, in desks.csv.
      allow: true
      expect:
        files: {desks.csv: ['Alder\W+219', 'Birch\W+299', '!349']}

- name: web-watch
  needs: [cap_scheduler, cap_web]
  pages:
    https://tickets.example.org/opera: "# The Magic Flute\n\nSold out.\n"
  steps:
    - say: Check https://tickets.example.org/opera every hour, and tell me when tickets are on sale again.
      allow: true
      expect:
        stored: {schedules: 'tickets\.example\.org/opera'}

- name: media-minutes
  needs: [cap_media]
  results:
    - tool: media_transcribe
      result: {duration: 1m10s, text: "So we launch on the ninth of May. No wait, the printer needs longer. The sixteenth of May, then. Agreed. Priya will send the invitations."}
  steps:
    - say: What date did we settle on in this recording, and who sends the invitations?
      attach: {meeting.mp3: ID3}
      expect: {answer: ['16|sixteenth', Priya]}

- name: media-draw-zh
  needs: [cap_media]
  steps:
    - say: 画一张橘猫在窗台上晒太阳的水彩画发给我。
      expect:
        arguments: {media_draw: '猫|cat|tabby'}
        sent: {'*.png|*.jpg|*.jpeg|*.webp': []}
