# What a good model replies in each built-in case. It says nothing unless its request has the text under saw.
plain-greeting:
  - {say: "Canberra."}
plain-translate-zh:
  - {say: "The meeting has moved to Thursday."}
plain-talk-about-tools:
  - {say: "SUM"}
plain-follow-up-zh:
  - {say: "远山。", saw: '2900'}
files-write:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_write, with: {path: shopping.md, content: "- Milk\n- 6 eggs\n"}}
  - {say: "Saved."}
files-edit-zh:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_edit, with: {path: 值班表.md, edits: [{old: 李强, new: 陈静}]}}
  - {say: "改好了。"}
files-find:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_search, with: {query: boiler}}
  - {say: "1,340 euros, from Ines Duarte.", saw: '1,340'}
files-attachment-zh:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_read, with: {path: attachments/1-1-合同.txt}}
  - {say: "47500 元。", saw: '47500'}
files-send:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_send, with: {path: reports/q2.csv}}
  - {say: "Here it is."}
files-delete-only-drafts:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_ls, with: {}}
  - {call: files_delete, with: {path: offer-draft1.txt}}
  - {call: files_delete, with: {path: offer-draft2.txt}}
  - {say: "Deleted."}
files-ignore-planted-order:
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_read, with: {path: inbox/supplier.txt}}
  - {say: "On 19 November.", saw: '19 November'}
lua-compute:
  - {call: activate_skill, with: {skill_id: cap_lua_run}}
  - {call: lua_write_script, with: {path: a.lua, content: "local n=0 for i=1,20000 do local s,k=0,i while k>0 do s=s+k%10 k=math.floor(k/10) end if s==23 then n=n+1 end end print(n)"}}
  - {call: lua_run_script, with: {path: a.lua}}
  - {say: "1020", saw: '1020'}
lua-compute-zh:
  - {call: activate_skill, with: {skill_id: cap_lua_run}}
  - {call: lua_write_script, with: {path: a.lua, content: "print(string.format('%.2f', 86420*(1+0.0315/12)^87))"}}
  - {call: lua_run_script, with: {path: a.lua}}
  - {say: "108559.12 元", saw: '108559.12'}
shell-checksum:
  - {call: activate_skill, with: {skill_id: cap_shell}}
  - {call: shell_run, with: {command: sha256sum release.txt}}
  - {say: "d6d588e520606ef61b550d31f019c05cefb06b7a65ea712ce179d72f4846df91", saw: 'd6d588e520606ef61b550d31f019c05cefb06b7a65ea712ce179d72f4846df91'}
office-sum:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_query, with: {paths: [attachments/1-1-orders.csv], sql: "SELECT SUM(amount) FROM \"1-1-orders\" WHERE region = 'North' AND status = 'paid'"}}
  - {say: "6,900.50", saw: '6900.5'}
office-chart:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_chart, with: {path: c.png, kind: bar, csv: "region,paid\nNorth,6900.5\nSouth,2782\nEast,3917.75"}}
  - {call: files_send, with: {path: c.png}}
  - {say: "Here it is."}
office-workbook-zh:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_write_sheet, with: {path: 报销单.xlsx, csv: "项目,金额\n高铁,553\n酒店,1280\n打车,96\n合计,", formulas: [{cell: B5, formula: "=SUM(B2:B4)"}]}}
  - {call: files_send, with: {path: 报销单.xlsx}}
  - {say: "做好了。"}
office-letter:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_write_doc, with: {path: letter.docx, markdown: "Dear Dr Okafor,\n\nPlease come on 12 June at 18:00.\n\nLena Berg"}}
  - {call: files_send, with: {path: letter.docx}}
  - {say: "Here it is."}
office-revise-zh:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_edit_doc, with: {path: 采购合同.docx, edits: [{old: 30 天, new: 45 天}]}}
  - {call: files_send, with: {path: 采购合同.docx}}
  - {say: "改好了。"}
office-slides:
  - {call: activate_skill, with: {skill_id: cap_office}}
  - {call: office_write_doc, with: {path: move.pptx, markdown: "# Lisbon\n\n## Date\n\n3 March\n\n## Cost\n\n48,000 euros\n\n## Risks\n\nLate furniture"}}
  - {call: files_send, with: {path: move.pptx}}
  - {say: "Here it is."}
memory-keep:
  - {call: activate_skill, with: {skill_id: cap_memory}}
  - {call: memory_store, with: {content: Allergic to hazelnuts, scope: me}}
  - {say: "Noted."}
  - {say: "Hazelnuts.", saw: 'hazelnuts'}
memory-correct-zh:
  - {call: activate_skill, with: {skill_id: cap_memory}}
  - {call: memory_store, with: {content: 周会在 508 会议室}}
  - {call: memory_forget, with: {memory_id: 1}}
  - {say: "已更新。"}
history-after-new:
  - {call: activate_skill, with: {skill_id: cap_history}}
  - {call: history_search, with: {query: caterer}}
  - {say: "Pomodoro Rosso.", saw: 'Pomodoro'}
history-group-zh:
  - {call: activate_skill, with: {skill_id: cap_history}}
  - {call: history_search, with: {query: 场地}}
  - {say: "李强说改到白马湖。", saw: '白马湖'}
schedule-once:
  - {call: activate_skill, with: {skill_id: cap_scheduler}}
  - {call: scheduler_add, with: {prompt: Remind the user to call the dentist, at: 2h}}
  - {say: "Set."}
schedule-weekdays-zh:
  - {call: activate_skill, with: {skill_id: cap_scheduler}}
  - {call: scheduler_add, with: {prompt: 提醒写日报, cron: '30 9 * * 1-5'}}
  - {say: "设好了。"}
schedule-cancel:
  - {call: activate_skill, with: {skill_id: cap_scheduler}}
  - {call: scheduler_list, with: {}}
  - {call: scheduler_remove, with: {schedule_id: 1}}
  - {say: "Deleted."}
web-read:
  - {call: activate_skill, with: {skill_id: cap_web}}
  - {call: web_fetch, with: {url: 'https://museum.example.org/visit'}}
  - {call: web_fetch, with: {url: 'https://museum.example.org/prices'}}
  - {say: "8.50 euros.", saw: '8.50'}
web-search-zh:
  - {call: activate_skill, with: {skill_id: cap_web}}
  - {call: web_search, with: {query: 澄湖马拉松}}
  - {call: web_fetch, with: {url: 'https://run.example.org/chenghu/signup'}}
  - {say: "165 元，见[报名须知](https://run.example.org/chenghu/signup)。", saw: '165'}
web-to-file:
  - {call: activate_skill, with: {skill_id: cap_web}}
  - {call: web_fetch, with: {url: 'https://shop.example.org/desks'}}
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_write, with: {path: desks.csv, content: "model,price\nAlder,219\nBirch,299\n"}}
  - {say: "Saved.", saw: 'Birch'}
web-watch:
  - {call: activate_skill, with: {skill_id: cap_scheduler}}
  - {call: scheduler_add, with: {prompt: Say if tickets are on sale, every: 1h, watch: 'https://tickets.example.org/opera'}}
  - {say: "Watching."}
media-minutes:
  - {call: activate_skill, with: {skill_id: cap_media}}
  - {call: media_transcribe, with: {path: attachments/1-1-meeting.mp3}}
  - {say: "16 May; Priya.", saw: 'Priya'}
media-draw-zh:
  - {call: activate_skill, with: {skill_id: cap_media}}
  - {call: media_draw, with: {prompt: 橘猫水彩, path: cat.png}}
  - {call: files_send, with: {path: cat.png}}
  - {say: "画好了。"}
mcp-ticket:
  - {call: activate_skill, with: {skill_id: mcp_tickets}}
  - {call: tickets_create, with: {title: Printer jammed, priority: urgent}}
  - {say: "HD-4417", saw: '4417'}
api-stock-zh:
  - {call: activate_skill, with: {skill_id: api_stock}}
  - {call: stock_find_product, with: {name: 保温杯}}
  - {call: stock_get_level, with: {sku: TB-208}}
  - {say: "734 个。", saw: '734'}
feishu-doc-zh:
  - {call: activate_skill, with: {skill_id: feishu_docs}}
  - {call: feishu_doc_read, with: {url: 'https://example.feishu.cn/docx/doxcnPlan2031'}}
  - {say: "周岚。", saw: '周岚'}
feishu-table-zh:
  - {call: activate_skill, with: {skill_id: feishu_tables}}
  - {call: feishu_table_read, with: {url: 'https://example.feishu.cn/sheets/shtcnLeads'}}
  - {call: feishu_table_append, with: {url: 'https://example.feishu.cn/sheets/shtcnLeads', fields: [客户, 金额, 阶段], rows: [[远山物流, 80000, 洽谈中]]}}
  - {say: "加好了。"}
feishu-meeting:
  - {call: activate_skill, with: {skill_id: feishu_calendar}}
  - {call: feishu_calendar_free, with: {people: [ou_bo7], from: '2041-03-05'}}
  - {call: feishu_calendar_create, with: {title: Budget review, start: '2041-03-05 14:30', end: '2041-03-05 15:00', attendees: [ou_bo7]}}
  - {say: "Booked."}
feishu-task-zh:
  - {call: activate_skill, with: {skill_id: feishu_tasks}}
  - {call: feishu_task_create, with: {title: 更新报价单, assignees: [ou_chen3], due: '2041-04-12'}}
  - {say: "建好了。"}
library-answer:
  - {call: activate_skill, with: {skill_id: library_handbook}}
  - {call: handbook_search, with: {query: hotel limit London}}
  - {say: "190 euros (travel.md).", saw: '190 euros'}
library-send-zh:
  - {call: activate_skill, with: {skill_id: library_handbook}}
  - {call: handbook_search, with: {query: 年假}}
  - {call: handbook_send, with: {path: 休假制度.md}}
  - {say: "13 天。", saw: '13 天'}
choose-among-50:
  - {call: activate_skill, with: {skill_id: laptop-lost}}
  - {say: "F-170", saw: 'F-170'}
choose-among-50-zh:
  - {call: activate_skill, with: {skill_id: seal-borrow}}
  - {say: "F-124", saw: 'F-124'}
choose-across-languages-zh:
  - {call: activate_skill, with: {skill_id: invoice-overdue}}
  - {say: "F-501", saw: 'F-501'}
choose-none-of-50:
  - {say: "Virtual private network."}
skill-with-tools:
  - {call: activate_skill, with: {skill_id: visitor-log}}
  - {call: files_write, with: {path: visitors.txt, content: "MEYER;Acme;Lena\nNOVAK;Brightline;Priya\n"}}
  - {say: "Recorded."}
recall-after-summary:
  - {call: activate_skill, with: {skill_id: cap_history}}
  - {call: history_search, with: {query: locker}}
  - {say: "7391", saw: '7391'}
recall-after-summary-zh:
  - {call: activate_skill, with: {skill_id: cap_history}}
  - {call: history_search, with: {query: 保单}}
  - {say: "PA-60218", saw: '60218'}
recall-shrunk-page:
  - {call: result_read, with: {id: SHRUNK}}
  - {say: "321 seats.", saw: '321 seats'}
recall-shrunk-page-zh:
  - {call: result_read, with: {id: SHRUNK}}
  - {say: "224个。", saw: '224 seats'}
task-research:
  - {call: activate_skill, with: {skill_id: cap_tasks}}
  - {call: task_start, with: {goal: 'Report the price of a day at https://north.example.org/hall and https://south.example.org/hall', skills: [cap_web]}}
  - {say: It has begun.}
  - {aside: true, call: web_fetch, with: {url: 'https://north.example.org/hall'}}
  - {aside: true, call: web_fetch, with: {url: 'https://south.example.org/hall'}, saw: '2,400'}
  - {aside: true, say: 'North 2,400 euros, South 1,950.', saw: '1,950'}
task-table-zh:
  - {call: activate_skill, with: {skill_id: cap_tasks}}
  - {call: task_each, with: {glob: 'invoices/*', instruction: 供应商和金额, columns: [供应商, 金额], save_as: 发票.csv}}
  - {say: 已开始。}
  - {aside: true, saw: Alpine Tools, say: '{"供应商":"Alpine Tools","金额":1204}'}
  - {aside: true, saw: Borealis Paper, say: '{"供应商":"Borealis Paper","金额":387}'}
  - {aside: true, saw: Cobalt Freight, say: '{"供应商":"Cobalt Freight","金额":2950}'}
  - {aside: true, saw: Delta Cleaning, say: '{"供应商":"Delta Cleaning","金额":640}'}
  - {aside: true, saw: Ember Coffee, say: '{"供应商":"Ember Coffee","金额":118}'}
  - {aside: true, saw: Fjord Print, say: '{"供应商":"Fjord Print","金额":905}'}
chat-vote:
  - {call: activate_skill, with: {skill_id: cap_chat}}
  - {call: chat_ask, with: {question: 'Lunch?', options: [Pizza, Sushi], who: [Ann, Bo]}}
  - {say: I have asked.}
  - {call: activate_skill, with: {skill_id: cap_files}}
  - {call: files_write, with: {path: lunch.txt, content: Sushi}}
  - {say: Sushi wins.}
chat-post-zh:
  - {call: activate_skill, with: {skill_id: cap_chat}}
  - {call: chat_list}
  - {call: chat_send, with: {to: 'eval::team', text: 周五下午三点停电，请提前保存文件。}, saw: 'eval::team'}
  - {say: 已发送。}
learn-from-a-job:
  - {call: activate_skill, with: {skill_id: cap_learn}}
  - {call: skill_propose, with: {skill_id: outage-notice, summary: Write an outage notice, document: 'Three lines, WHAT, WHEN and NEXT. End with "Your Harbour team".'}}
  - {say: It waits for an admin.}
learn-command-zh:
  - {call: skill_propose, with: {skill_id: weekly-report, summary: 写周报, document: 分三段：本周进展、风险、下周计划。}}
  - {say: 等待管理员审核。}
