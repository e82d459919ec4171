- name: chat-vote
  needs: [cap_chat]
  group: true
  steps:
    - {as: Ann, say: Good morning, replies: [{say: Good morning.}]}
    - {as: Bo, say: Hello, replies: [{say: Hello.}]}
    - say: Let Ann and Bo, just those two, vote with buttons on lunch, Pizza or Sushi. When both have voted, write only the winner into lunch.txt.
      expect: {buttons: [pizza, sushi]}
    - {as: Ann, press: Sushi}
    - as: Bo
      press: Sushi
      expect:
        files: {lunch.txt: [sushi, '!pizza']}

- name: chat-post-zh
  needs: [cap_chat]
  group: true
  steps:
    - {as: 王芳, say: 大家早, replies: [{say: 早上好。}]}
    - as: 王芳
      private: true
      say: 帮我往 Team 群里发一条：周五下午三点停电，请提前保存文件。
      allow: true
      expect:
        calls: [chat_send]
        elsewhere: [停电, 保存]
