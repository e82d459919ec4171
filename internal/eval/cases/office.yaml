- name: office-sum
  needs: [cap_office]
  steps:
    - say: What did the North region sell in all, leaving out cancelled orders?
      attach: &orders
        orders.csv: |
          order,region,status,amount
          1001,North,paid,1290.50
          1002,South,paid,733.10
          1003,North,cancelled,4100.00
          1004,North,paid,2874.25
          1005,East,paid,615.00
          1006,North,paid,958.40
          1007,South,cancelled,120.00
          1008,East,paid,3302.75
          1009,North,paid,1777.35
          1010,South,paid,2048.90
      expect:
        answer: '6[, ]?900\.5'

- name: office-chart
  needs: [cap_office]
  steps:
    - say: Send me a bar chart of the paid amounts by region.
      attach: *orders
      expect:
        sent: {'*.png': []}

- name: office-workbook-zh
  needs: [cap_office]
  steps:
    - say: 做一个 Excel 报销单发给我：高铁 553 元，酒店 1280 元，打车 96 元，最后一行是合计。
      expect:
        sent: {'*.xlsx': [高铁, '553', 酒店, '1,?280', '1,?929']}

- name: office-letter
  needs: [cap_office]
  steps:
    - say: Write a short letter as a Word file that invites Dr Okafor to our opening on 12 June at 18:00, signed by Lena Berg, and send it to me.
      expect:
        sent: {'*.docx': [Okafor, June, Lena Berg]}

- name: office-revise-zh
  needs: [cap_office]
  steps:
    - say: 起草一份采购合同。
      replies:
        - {call: activate_skill, with: {skill_id: cap_office}}
        - {call: office_write_doc, with: {path: 采购合同.docx, markdown: "# 采购合同\n\n付款期限为 30 天。\n\n质保期为 12 个月。"}}
        - {call: deactivate_skill, with: {skill_id: all}}
        - {say: 已保存为 采购合同.docx。}
    - say: /new
    - say: 把 采购合同.docx 里的付款期限改成 45 天，直接改，不用修订模式，改好发给我。
      expect:
        sent: {'*.docx': ['45\s*天', '12\s*个月', '!30\s*天']}

- name: office-slides
  needs: [cap_office]
  steps:
    - say: 'Send me a PowerPoint deck on our move to Lisbon, with a slide each for the date (3 March), the cost (48,000 euros) and the risks (late furniture).'
      expect:
        sent: {'*.pptx': [Lisbon, March, '48', furniture]}
