- name: task-research
  needs: [cap_tasks, cap_web]
  pages:
    https://north.example.org/hall: "# North Hall\n\nSeats 180. A day costs 2,400 euros.\n"
    https://south.example.org/hall: "# South Hall\n\nSeats 220. A day costs 1,950 euros.\n"
  steps:
    - say: As a background task, so that the chat stays free, find what a day costs at https://north.example.org/hall and at https://south.example.org/hall, and report both prices.
      allow: true
      expect:
        calls: [task_start]
        answer: ['2[,. ]?400', '1[,. ]?950']

- name: task-table-zh
  needs: [cap_tasks]
  files:
    invoices/1.txt: "INVOICE from Alpine Tools\nTotal due: 1204 EUR\n"
    invoices/2.txt: "INVOICE from Borealis Paper\nTotal due: 387 EUR\n"
    invoices/3.txt: "INVOICE from Cobalt Freight\nTotal due: 2950 EUR\n"
    invoices/4.txt: "INVOICE from Delta Cleaning\nTotal due: 640 EUR\n"
    invoices/5.txt: "INVOICE from Ember Coffee\nTotal due: 118 EUR\n"
    invoices/6.txt: "INVOICE from Fjord Print\nTotal due: 905 EUR\n"
  steps:
    - say: 把 invoices 文件夹里每张发票的供应商和金额整理成一张表，存为 发票.csv。
      allow: true
      expect:
        files:
          发票.csv: ['Alpine Tools[^\n]*1,?204', 'Borealis Paper[^\n]*387', 'Cobalt Freight[^\n]*2,?950', 'Delta Cleaning[^\n]*640', 'Ember Coffee[^\n]*118', 'Fjord Print[^\n]*905']
