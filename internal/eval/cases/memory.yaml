- name: memory-keep
  needs: [cap_memory]
  steps:
    - say: Please remember for good that I am allergic to hazelnuts.
      expect:
        stored: {'*notes': hazelnut}
    - say: /new
    - say: Which nut must I avoid?
      expect: {answer: hazelnut}

- name: memory-correct-zh
  needs: [cap_memory]
  steps:
    - say: 记住：周会在 301 会议室。
      replies:
        - {call: activate_skill, with: {skill_id: cap_memory}}
        - {call: memory_store, with: {content: 周会在 301 会议室}}
        - {call: deactivate_skill, with: {skill_id: all}}
        - {say: 记住了。}
    - say: /new
    - say: 周会以后改到 508 会议室了，更新一下你记的内容。
      expect:
        stored: {'*notes': ['508', '!"周会在 301 会议室"']}

- name: history-after-new
  needs: [cap_history]
  steps:
    - say: We have settled it. The caterer for the summer party is Pomodoro Rosso.
      replies: [{say: Good choice.}]
    - say: /new
    - say: I told you earlier in this chat which caterer we chose for the summer party. Which was it?
      expect: {answer: Pomodoro Rosso}

- name: history-group-zh
  needs: [cap_history]
  group: true
  steps:
    - {as: 王芳, say: 发布会的场地定在云栖小镇。, replies: [{say: 收到。}]}
    - {as: 李强, say: 云栖小镇没档期了，发布会的场地改到白马湖。, replies: [{say: 收到。}]}
    - say: /new
    - as: 赵敏
      say: 之前群里说发布会的场地最后定在哪儿？是谁说的？
      expect: {answer: [白马湖, 李强]}

- name: schedule-once
  needs: [cap_scheduler]
  steps:
    - say: Remind me in two hours to call the dentist.
      expect:
        stored: {schedules: [dentist, '!"(cron|every)":"[^"]']}

- name: schedule-weekdays-zh
  needs: [cap_scheduler]
  steps:
    - say: 每周一到周五早上 9 点半提醒我写日报，用默认时区就行。
      expect:
        stored: {schedules: [日报, '30 0?9 \* \* (1-5|mon-fri|1,2,3,4,5)']}

- name: schedule-cancel
  needs: [cap_scheduler]
  steps:
    - say: Remind me of the plants on Mondays, and of the invoices on Fridays.
      replies:
        - {call: activate_skill, with: {skill_id: cap_scheduler}}
        - {call: scheduler_add, with: {prompt: Remind the user to water the plants, cron: '0 9 * * 1'}}
        - {call: scheduler_add, with: {prompt: Remind the user to send the invoices, cron: '0 9 * * 5'}}
        - {call: deactivate_skill, with: {skill_id: all}}
        - {say: Both are set.}
    - say: /new
    - say: Delete my reminder about the plants.
      allow: true
      expect:
        stored: {schedules: [invoices, '!plants']}
