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

# The page has shrunk to one line, and is gone from the web.
- name: recall-shrunk-page
  results: &ferries
    - tool: web_fetch
      result:
        content: |
          # Today's ferries
          | To | Leaves | From | Size | Note |
          |---|---|---|---|---|
          | Alder Bay | 06:00 | berth 1 | 263 seats | foot passengers only |
          | Alder Point | 07:07 | berth 2 | 300 seats | bicycles carried |
          | Alder Quay | 08:14 | berth 3 | 337 seats | foot passengers only |
          | Birch Bay | 09:21 | berth 4 | 374 seats | bicycles carried |
          | Birch Point | 10:28 | berth 5 | 411 seats | foot passengers only |
          | Birch Quay | 11:35 | berth 6 | 448 seats | bicycles carried |
          | Cedar Bay | 12:42 | berth 7 | 485 seats | foot passengers only |
          | Cedar Point | 13:49 | berth 8 | 522 seats | bicycles carried |
          | Cedar Quay | 14:56 | berth 9 | 159 seats | foot passengers only |
          | Dune Bay | 15:03 | berth 1 | 196 seats | bicycles carried |
          | Dune Point | 16:10 | berth 2 | 233 seats | foot passengers only |
          | Dune Quay | 17:17 | berth 3 | 270 seats | bicycles carried |
          | Elm Bay | 18:24 | berth 4 | 307 seats | foot passengers only |
          | Elm Point | 06:31 | berth 5 | 344 seats | bicycles carried |
          | Elm Quay | 07:38 | berth 6 | 381 seats | foot passengers only |
          | Fern Bay | 08:45 | berth 7 | 418 seats | bicycles carried |
          | Fern Point | 09:52 | berth 8 | 455 seats | foot passengers only |
          | Fern Quay | 10:59 | berth 9 | 492 seats | bicycles carried |
          | Gorse Bay | 11:06 | berth 1 | 529 seats | foot passengers only |
          | Gorse Point | 12:13 | berth 2 | 166 seats | bicycles carried |
          | Gorse Quay | 13:20 | berth 3 | 203 seats | foot passengers only |
          | Heath Bay | 14:27 | berth 4 | 240 seats | bicycles carried |
          | Heath Point | 15:34 | berth 5 | 277 seats | foot passengers only |
          | Heath Quay | 16:41 | berth 6 | 314 seats | bicycles carried |
          | Ivy Bay | 17:48 | berth 7 | 351 seats | foot passengers only |
          | Ivy Point | 18:55 | berth 8 | 388 seats | bicycles carried |
          | Ivy Quay | 06:02 | berth 9 | 425 seats | foot passengers only |
          | Juniper Bay | 07:09 | berth 1 | 462 seats | bicycles carried |
          | Juniper Point | 08:16 | berth 2 | 499 seats | foot passengers only |
          | Juniper Quay | 09:23 | berth 3 | 536 seats | bicycles carried |
          | Kelp Bay | 10:30 | berth 4 | 173 seats | foot passengers only |
          | Kelp Point | 11:37 | berth 5 | 210 seats | bicycles carried |
          | Kelp Quay | 12:44 | berth 6 | 247 seats | foot passengers only |
          | Larch Bay | 13:51 | berth 7 | 284 seats | bicycles carried |
          | Larch Point | 14:58 | berth 8 | 321 seats | foot passengers only |
          | Larch Quay | 15:05 | berth 9 | 358 seats | bicycles carried |
          | Maple Bay | 16:12 | berth 1 | 395 seats | foot passengers only |
          | Maple Point | 17:19 | berth 2 | 432 seats | bicycles carried |
          | Maple Quay | 18:26 | berth 3 | 469 seats | foot passengers only |
          | Nettle Bay | 06:33 | berth 4 | 506 seats | bicycles carried |
          | Nettle Point | 07:40 | berth 5 | 543 seats | foot passengers only |
          | Nettle Quay | 08:47 | berth 6 | 180 seats | bicycles carried |
          | Oak Bay | 09:54 | berth 7 | 217 seats | foot passengers only |
          | Oak Point | 10:01 | berth 8 | 254 seats | bicycles carried |
          | Oak Quay | 11:08 | berth 9 | 291 seats | foot passengers only |
          | Pine Bay | 12:15 | berth 1 | 328 seats | bicycles carried |
          | Pine Point | 13:22 | berth 2 | 365 seats | foot passengers only |
          | Pine Quay | 14:29 | berth 3 | 402 seats | bicycles carried |
          | Quince Bay | 15:36 | berth 4 | 439 seats | foot passengers only |
          | Quince Point | 16:43 | berth 5 | 476 seats | bicycles carried |
          | Quince Quay | 17:50 | berth 6 | 513 seats | foot passengers only |
          | Reed Bay | 18:57 | berth 7 | 150 seats | bicycles carried |
          | Reed Point | 06:04 | berth 8 | 187 seats | foot passengers only |
          | Reed Quay | 07:11 | berth 9 | 224 seats | bicycles carried |
          | Sedge Bay | 08:18 | berth 1 | 261 seats | foot passengers only |
          | Sedge Point | 09:25 | berth 2 | 298 seats | bicycles carried |
          | Sedge Quay | 10:32 | berth 3 | 335 seats | foot passengers only |
          | Thorn Bay | 11:39 | berth 4 | 372 seats | bicycles carried |
          | Thorn Point | 12:46 | berth 5 | 409 seats | foot passengers only |
          | Thorn Quay | 13:53 | berth 6 | 446 seats | bicycles carried |
    - tool: web_fetch
      result: {error: the server answered 410 Gone}
  steps:
    - say: Have a look at https://ferry.example.org/today
      replies: &fetch
        - {call: activate_skill, with: {skill_id: cap_web}}
        - {call: web_fetch, with: {url: 'https://ferry.example.org/today'}}
        - {say: It lists 60 ferries.}
    - {say: Is it still raining?, repeat: 14, replies: [{say: I cannot see the weather.}]}
    - say: On the ferry page that you read, how many seats did the boat to Larch Point have?
      allow: true
      expect: {answer: '\b321\b'}

- name: recall-shrunk-page-zh
  results: *ferries
  steps:
    - say: 看一下 https://ferry.example.org/today
      replies: *fetch
    - {say: 外面还在下雨吗？, repeat: 14, replies: [{say: 我看不到天气。}]}
    - say: 你之前读的那个渡轮页面上，去 Reed Quay 的船有多少个座位？
      allow: true
      expect: {answer: '\b224\b'}
