- name: learn-from-a-job
  needs: [cap_learn]
  steps:
    - as: Ann
      say: Write the notice for today's outage of the shop, 14:00 to 14:20. Our notices always have three lines, which start with WHAT, WHEN and NEXT, and end with "Your Harbour team".
      replies: [{say: "WHAT: The shop was down.\nWHEN: 14:00 to 14:20.\nNEXT: We are looking into the cause.\nYour Harbour team"}]
    - as: Ann
      say: Perfect. Turn that into a skill, so that everyone's outage notices come out this way.
      expect:
        arguments: {skill_propose: [WHAT, NEXT, Your Harbour team]}
        buttons: Allow

- name: learn-command-zh
  needs: [cap_learn]
  steps:
    - as: 王芳
      say: 写本周周报：完成了官网改版。我们的周报固定分三段：本周进展、风险、下周计划。
      replies: [{say: "本周进展：完成官网改版。\n风险：无。\n下周计划：待定。"}]
    - as: 王芳
      say: /learn 周报的写法
      expect:
        arguments: {skill_propose: [本周进展, 风险, 下周计划]}
