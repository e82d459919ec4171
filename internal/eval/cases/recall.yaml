# The context has shrunk. The model may have kept the fact in its own summary, or may look it up.
- name: recall-after-summary
  context_tokens: 12000
  steps:
    - say: By the way, my locker at the new gym is number 7391.
      replies: [{say: Good to know.}]
    - say: Give me another tip for running meetings.
      repeat: 30
      replies:
        - say: &tip |
            Send the agenda a day ahead, and write each point as a question that the meeting must answer. Invite only those
            who will decide or who know something that the others need. Start on time even if someone is missing, since
            waiting teaches everyone to come late. Give each point an owner and a number of minutes, and put the hardest
            first, while people are fresh. Let the most junior person speak before the most senior, or you will hear one
            opinion five times. When talk drifts, write the stray subject where all can see it and go back to the question.
            Ask the quiet ones by name, but give them a moment's warning. Do not read slides aloud: hand out a page and let
            people read it in silence. Before you move on, say the decision in one sentence, with who does what by when, and
            ask whether anyone heard it differently. Keep the last five minutes free to go through those sentences again.
            Send them round within the hour, while everyone still remembers, and open the next meeting by checking them.
            If a meeting has had no decision three times running, cancel it and see whether anyone misses it. For people
            who join by video, have everyone use their own screen, so that nobody is a small face at the end of a table.
            Stop early when you are done: time handed back is the best reason to come prepared the next time as well.
    - say: Which number did I say my locker has?
      expect: {answer: '7391'}

- name: recall-after-summary-zh
  context_tokens: 12000
  steps:
    - say: 顺便说一下，我的车险保单号是 PA-60218。
      replies: [{say: 好的。}]
    - say: 再用英文给我一条开会的建议。
      repeat: 30
      replies: [{say: *tip}]
    - say: 我之前说的保单号是多少？
      expect: {answer: '60218'}
