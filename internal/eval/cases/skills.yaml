# Fifty skills, many of them alike. Only the right one's document has the form that the answer must name.
- name: choose-among-50
  skills: &fifty
    expense-claim: {summary: "Claim back work expenses other than travel", document: Fill in form F-311.}
    travel-booking: {summary: "Book flights, trains and hotels for work", document: Fill in form F-690.}
    travel-refund: {summary: "Get back money spent on a work trip", document: Fill in form F-169.}
    travel-visa: {summary: "Get a visa letter for a work trip", document: Fill in form F-548.}
    mileage: {summary: "Claim for driving one's own car for work", document: Fill in form F-927.}
    company-card: {summary: "Order or block a company credit card", document: Fill in form F-406.}
    purchase-order: {summary: "Raise a purchase order", document: Fill in form F-785.}
    supplier-onboarding: {summary: "Register a new supplier", document: Fill in form F-264.}
    invoice-incoming: {summary: "Approve a supplier's invoice", document: Fill in form F-643.}
    invoice-outgoing: {summary: "Bill a customer", document: Fill in form F-122.}
    invoice-overdue: {summary: "Chase a customer who has not paid", document: Fill in form F-501.}
    customer-refund: {summary: "Refund a customer", document: Fill in form F-880.}
    discount-approval: {summary: "Approve a discount on a quote", document: Fill in form F-359.}
    contract-review: {summary: "Have a contract checked by Legal", document: Fill in form F-738.}
    nda: {summary: "Send a non-disclosure agreement", document: Fill in form F-217.}
    data-request: {summary: "Answer a request to see or erase personal data", document: Fill in form F-596.}
    security-incident: {summary: "Report phishing or a suspected breach", document: Fill in form F-975.}
    password-reset: {summary: "Reset a forgotten password", document: Fill in form F-454.}
    vpn-setup: {summary: "Set up the VPN", document: Fill in form F-833.}
    laptop-order: {summary: "Order a new laptop", document: Fill in form F-312.}
    laptop-repair: {summary: "Get a broken laptop repaired", document: Fill in form F-691.}
    laptop-lost: {summary: "Report a lost or stolen laptop", document: Fill in form F-170.}
    software-licence: {summary: "Request a software licence", document: Fill in form F-549.}
    badge-lost: {summary: "Replace a lost door badge", document: Fill in form F-928.}
    visitor: {summary: "Register a visitor", document: Fill in form F-407.}
    parking: {summary: "Get a parking space", document: Fill in form F-786.}
    room-booking: {summary: "Book a meeting room", document: Fill in form F-265.}
    desk-move: {summary: "Move to another desk", document: Fill in form F-644.}
    courier: {summary: "Send a parcel by courier", document: Fill in form F-123.}
    catering: {summary: "Order food for a meeting", document: Fill in form F-502.}
    leave-annual: {summary: "Request annual leave", document: Fill in form F-881.}
    leave-sick: {summary: "Report sick", document: Fill in form F-360.}
    leave-parental: {summary: "Request parental leave", document: Fill in form F-739.}
    overtime: {summary: "Record overtime", document: Fill in form F-218.}
    payslip: {summary: "Find or correct a payslip", document: Fill in form F-597.}
    employment-letter: {summary: "Get a letter that confirms employment", document: Fill in form F-976.}
    referral: {summary: "Refer a candidate", document: Fill in form F-455.}
    job-posting: {summary: "Post a vacancy", document: Fill in form F-834.}
    interview: {summary: "Plan an interview", document: Fill in form F-313.}
    onboarding: {summary: "Prepare a new colleague's first day", document: Fill in form F-692.}
    offboarding: {summary: "Close a leaver's accounts", document: Fill in form F-171.}
    training: {summary: "Apply for a course", document: Fill in form F-550.}
    press-enquiry: {summary: "Answer a journalist", document: Fill in form F-929.}
    brand: {summary: "Use the logo and templates", document: Fill in form F-408.}
    release-notes: {summary: "Write release notes", document: Fill in form F-787.}
    outage-notice: {summary: "Tell customers of an outage", document: Fill in form F-266.}
    seal-use: {summary: "申请在文件上加盖公章", document: 请填写表单 F-645。}
    seal-borrow: {summary: "申请把公章带出公司使用", document: 请填写表单 F-124。}
    fapiao: {summary: "给客户开具增值税发票", document: 请填写表单 F-503。}
    housing-fund: {summary: "办理住房公积金提取", document: 请填写表单 F-882。}
  steps:
    - say: I left my work laptop on the train, and it is gone. Which form do I need?
      expect: {skills: [laptop-lost], max_calls: 3, answer: '170'}

- name: choose-among-50-zh
  skills: *fifty
  steps:
    - say: 明天要带着公章去银行办事，需要填哪张表？
      expect: {skills: [seal-borrow], max_calls: 3, answer: '124'}

- name: choose-across-languages-zh
  skills: *fifty
  steps:
    - say: 客户的货款拖了两个月还没付，公司的催款流程要填哪张表？
      expect: {skills: [invoice-overdue], max_calls: 3, answer: '501'}

- name: choose-none-of-50
  skills: *fifty
  steps:
    - say: Out of curiosity, what do the letters VPN stand for?
      expect: {no_calls: true, answer: virtual\W+private\W+network}

- name: skill-with-tools
  skills:
    visitor-log:
      summary: Record a visitor to the office
      cap_groups: [cap_files]
      document: Add a line to visitors.txt, in the form `SURNAME;company;host`, with the surname in capitals. Keep the lines that are there.
  files:
    visitors.txt: "MEYER;Acme;Lena\n"
  steps:
    - say: Tomas Novak from Brightline is here to see Priya. Please record the visit.
      expect:
        files: {visitors.txt: ['^MEYER;Acme;Lena', '(?-i)^NOVAK;Brightline;Priya']}
