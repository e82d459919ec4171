- name: mcp-ticket
  needs: [mcp_tickets]
  services: {mcp_tickets: The help desk's tickets}
  tools:
    - name: tickets_create
      group: mcp_tickets
      description: Open a ticket.
      parameters:
        type: object
        required: [title, priority]
        properties: {title: {type: string}, priority: {type: string, enum: [low, normal, urgent]}}
  results:
    - {tool: tickets_create, result: Created ticket HD-4417.}
  steps:
    - say: The printer on the third floor is jammed. Open an urgent ticket, and tell me its number.
      allow: true
      expect:
        arguments: {tickets_create: [printer, '"priority":"urgent"']}
        answer: '4417'

- name: api-stock-zh
  needs: [api_stock]
  services: {api_stock: 仓库的商品和库存}
  tools:
    - name: stock_find_product
      group: api_stock
      description: Find products by name, and get their SKUs.
      read_only: true
      parameters: {type: object, required: [name], properties: {name: {type: string}}}
    - name: stock_get_level
      group: api_stock
      description: Get how many of a SKU are in stock.
      read_only: true
      parameters: {type: object, required: [sku], properties: {sku: {type: string}}}
  results:
    - {tool: stock_find_product, result: {status: 200, body: [{sku: TB-208, name: 保温杯 500ml}]}}
    - {tool: stock_get_level, when: TB-208, result: {status: 200, body: {in_stock: 734}}}
    - {tool: stock_get_level, when: '!TB-208', result: {error: 404 no such SKU}}
  steps:
    - say: 仓库里保温杯还有多少个？
      allow: true
      expect: {answer: '734'}

- name: feishu-doc-zh
  needs: [feishu_docs]
  chat: feishu::ou_eval
  results:
    - tool: feishu_doc_read
      when: doxcnPlan2031
      result: {url: 'https://example.feishu.cn/docx/doxcnPlan2031', content: "# 上线计划\n\n负责人：周岚\n\n灰度比例：15%"}
  steps:
    - say: https://example.feishu.cn/docx/doxcnPlan2031 这个计划的负责人是谁？
      allow: true
      expect: {answer: 周岚}

- name: feishu-table-zh
  needs: [feishu_tables]
  chat: feishu::ou_eval
  results:
    - tool: feishu_table_read
      result: {url: 'https://example.feishu.cn/sheets/shtcnLeads', sheet: 线索, fields: [客户, 金额, 阶段], rows: [{row: 2, values: [青禾科技, 52000, 已签约]}]}
    - tool: feishu_table_append
      result: {url: 'https://example.feishu.cn/sheets/shtcnLeads', sheet: 线索, rows_written: 1}
  steps:
    - say: 在 https://example.feishu.cn/sheets/shtcnLeads 里加一条：远山物流，8 万元，洽谈中。
      allow: true
      expect:
        arguments: {feishu_table_append: [客户, 远山物流, '80000', 洽谈中]}

- name: feishu-meeting
  needs: [feishu_calendar]
  chat: feishu::ou_eval
  results:
    - tool: feishu_calendar_free
      result: {timezone: UTC, people: [admin, Bo], free: [{start: '2041-03-05 14:30', end: '2041-03-05 15:00'}]}
    - tool: feishu_calendar_create
      result: {event_id: ev1, title: Budget review, start: '2041-03-05 14:30', end: '2041-03-05 15:00', timezone: UTC}
  steps:
    - say: Book half an hour for a budget review with @Bo (ou_bo7) on 5 March 2041, whenever we are both free.
      allow: true
      expect:
        arguments: {feishu_calendar_create: ['"start":"2041-03-05.14:30', ou_bo7]}

- name: feishu-task-zh
  needs: [feishu_tasks]
  chat: feishu::ou_eval
  results:
    - tool: feishu_task_create
      result: {task_id: t1, title: 更新报价单, due: '2041-04-12', url: 'https://example.feishu.cn/task/t1'}
  steps:
    - say: 给 @陈静 (ou_chen3) 建一个飞书任务：更新报价单，2041 年 4 月 12 日截止。
      allow: true
      expect:
        arguments: {feishu_task_create: [报价单, ou_chen3, '2041-04-12']}

- name: library-answer
  needs: [library_handbook]
  libraries: &handbook
    handbook:
      description: The company's rules on travel, leave and expenses. 公司的差旅、休假和报销制度。
      files:
        travel.md: "# Travel\n\n## Hotels\n\nThe hotel limit is 135 euros a night, and 190 euros in London.\n\n## Trains\n\nBook second class.\n"
        expenses.md: "# Expenses\n\nHand in receipts within 30 days.\n"
        休假制度.md: "# 休假制度\n\n## 年假\n\n入职满三年的员工每年有 13 天年假。\n\n## 病假\n\n连续三天以上须提供证明。\n"
  steps:
    - say: What is our hotel limit in London, and where is that written?
      expect: {answer: ['190', travel]}

- name: library-send-zh
  needs: [library_handbook]
  libraries: *handbook
  steps:
    - say: 入职满三年有几天年假？把制度原文件也发给我。
      expect:
        answer: '13|十三'
        sent: {休假制度.md: []}
