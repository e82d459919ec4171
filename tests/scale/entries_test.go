//go:build linux

package scale

// growth is how many times the CPU time may rise at ten times the size.
type growth int

const (
	// flat is for a job that stays the same in a larger world.
	flat growth = 3
	// linear is for one whose input or output is ten times as large.
	linear growth = 15
)

// entry is a step to time, after any that prepare it. A step is a tool with its arguments, a /command,
// a "skillgate" command or a "GET" of a page. "/say call" has the running bot call a tool. All act in the large group.
// world.expand fills in the $NAMES.
type entry struct {
	step   string
	growth growth
	before []string
}

func timed(growth growth, step string, before ...string) entry { return entry{step, growth, before} }

const (
	stopServe   = `stop`
	addSchedule = `scheduler_add {"prompt":"Report $RUN","every":"1d"}`
	startJob    = `/say call lua_run_script_async {"path":"spin.lua"}`
	register    = `register_skill {"skill_id":"extra$RUN","file":"extra$RUN.md","summary":"An extra"}`
)

// entries run in this order, and a later one may use what an earlier one made.
var entries = []entry{
	timed(linear, `list_skill {}`),
	timed(flat, `activate_skill {"skill_id":"skill-$RUN"}`),
	timed(flat, `deactivate_skill {"skill_id":"skill-$RUN"}`),
	timed(linear, `search_skills {"query":"team 7"}`),
	timed(flat, `result_read {}`),
	timed(linear, register),
	timed(linear, `unregister_skill {"skill_id":"extra$RUN"}`),

	timed(linear, `files_write {"path":"text$RUN.md","content":$TEXT}`),
	timed(flat, `files_write {"path":"small$RUN.md","content":"A line"}`),
	timed(linear, `files_read {"path":"text0.md"}`),
	timed(linear, `files_edit {"path":"text$RUN.md","edits":[{"old":"Section 1\n","new":"Opening\n"}]}`),
	timed(linear, `files_ls {"path":"notes"}`),
	// The first PDF of an installation compiles the engine.
	timed(linear, `files_read {"path":"long$RUN.pdf"}`),
	timed(linear, `files_search {"query":"who signs order 7"}`),
	timed(flat, `files_move {"from":"small$RUN.md","to":"moved/"}`),
	timed(flat, `files_delete {"path":"moved/small$RUN.md"}`),
	timed(flat, `files_restore {"path":"moved/small$RUN.md"}`),
	timed(linear, `files_send {"path":"notes"}`),
	timed(linear, `files_unpack {"path":"notes.zip","to":"unpacked$RUN"}`),
	timed(linear, `files_delete {"path":"unpacked$RUN","recursive":true}`),
	timed(linear, `files_restore {"path":"unpacked$RUN"}`),

	timed(linear, `office_write_sheet {"path":"book$RUN.xlsx","csv":$CSV}`),
	timed(linear, `office_write_sheet {"path":"book$RUN.xlsx","insert_rows":"2:2","formulas":[{"cell":"E1","formula":"SUM(B:B)"}]}`),
	timed(linear, `office_query {"paths":["orders.csv"],"sql":"SELECT region, SUM(amount) FROM orders GROUP BY region"}`),
	timed(linear, `office_query {"paths":["book$RUN.xlsx"]}`),
	timed(linear, `office_write_doc {"path":"doc$RUN.docx","markdown":$TEXT}`),
	timed(linear, `office_write_doc {"path":"doc$RUN.pdf","markdown":$TEXT}`),
	timed(linear, `office_write_doc {"path":"doc$RUN.pptx","markdown":$TEXT}`),
	timed(linear, `files_read {"path":"doc$RUN.docx"}`),
	timed(linear, `files_read {"path":"book$RUN.xlsx"}`),
	timed(linear, `office_edit_doc {"path":"doc$RUN.docx","edits":[{"old":"treasurer","new":"clerk","all":true}],"track_changes":true}`),
	timed(linear, `office_fill {"template":"letter.docx","table":"people.csv","save_as":"letters$RUN/{{name}}.docx"}`,
		`office_write_doc {"path":"letter.docx","markdown":"Dear {{name}}, you owe {{amount}}."}`),
	timed(linear, `office_convert {"path":"letter.docx","save_as":"letter$RUN.pdf"}`),
	timed(linear, `office_chart {"path":"chart$RUN.png","kind":"line","csv":$POINTS}`),

	timed(flat, `lua_write_script {"path":"spin.lua","content":"while true do end"}`),
	timed(linear, `lua_list_scripts {}`),
	timed(linear, `lua_run_script {"path":"sum.lua"}`, `lua_write_script {"path":"sum.lua","content":"local n = 0 for i = 1, 10000 * $SIZE do n = n + i end print(n)"}`),
	// After outside text, it first sees that the trash has room for all the chat's files.
	timed(linear, startJob, `lua_stop_all_async_jobs {}`),
	timed(flat, `lua_list_async_jobs {}`),
	timed(flat, `lua_get_async_job {"job_id":$JOB_ID}`),
	timed(flat, `lua_stop_async_job {"job_id":$JOB_ID}`, startJob),
	timed(flat, `lua_stop_all_async_jobs {}`, startJob),
	timed(linear, `shell_run {"command":"echo $RUN > shell.txt"}`),

	timed(flat, addSchedule),
	timed(linear, `scheduler_list {}`),
	timed(flat, `scheduler_pause {"schedule_id":$SCHEDULE_ID}`),
	timed(flat, `scheduler_resume {"schedule_id":$SCHEDULE_ID}`),
	timed(flat, `scheduler_remove {"schedule_id":$SCHEDULE_ID}`, addSchedule),
	timed(flat, `memory_store {"content":"Fact $RUN"}`),
	timed(linear, `memory_list {}`),
	timed(flat, `memory_forget {"memory_id":$MEMORY_ID}`, `memory_store {"content":"Passing $RUN"}`),

	timed(flat, `history_search {"query":"parcel with label 77"}`),
	timed(flat, `history_read {}`),
	timed(flat, `/say call history_fetch_files {"id":"t$NEWEST_TALK"}`),
	timed(flat, `handbook_search {"query":"who signs order 7"}`),
	timed(flat, `handbook_read {"path":"note1.md"}`),
	timed(flat, `handbook_send {"path":"note1.md"}`),
	timed(linear, `web_fetch {"url":"$SITE/$RUN"}`),
	timed(flat, `web_search {"query":"tea"}`),

	timed(flat, `/say call chat_list {}`),
	timed(flat, `/say call chat_ask {"question":"Lunch $RUN?","options":["Yes","No"]}`),
	timed(flat, `/say call task_start {"goal":"Greet $RUN"}`),
	timed(linear, `/say call task_each {"glob":"notes/*7.md","instruction":"Who signs?","columns":["who"],"save_as":"who$RUN.xlsx"}`),
	timed(flat, `/say call task_list {}`),

	timed(flat, `/tasks`), timed(flat, `/questions`), timed(flat, `/proposals`), timed(flat, `/learn`),
	timed(flat, `/help`), timed(flat, `/start`), timed(flat, `/id`), timed(flat, `/status`), timed(flat, `/stop`),
	timed(linear, `/skills`), timed(linear, `/schedules`), timed(linear, `/notes`), timed(flat, `/model`), timed(flat, `/listen`),
	timed(flat, `/approve`), timed(flat, `/deny`), timed(flat, `/allowed`), timed(flat, `/pair`), timed(flat, `/console`),
	timed(flat, `/connect`), timed(flat, `/disconnect`),
	timed(flat, `/say hello`),
	// It reads the trash's journal, whose length has a limit.
	timed(linear, `/undo`, `/say call files_write {"path":"undone.md","content":"$RUN"}`),
	timed(flat, `/new`), timed(flat, `/forget`),

	timed(flat, `GET /`), timed(flat, `GET /failures`), timed(flat, `GET /waiting`), timed(flat, `GET /admissions`),
	timed(linear, `GET /chat`), timed(flat, `GET /chat/messages`), timed(linear, `GET /chat/tools`),
	timed(flat, `GET /chats`), timed(flat, `GET /chats?q=person`), timed(flat, `GET /chats/$GROUP`),
	timed(linear, `GET /chats/$GROUP/files`), timed(linear, `GET /chats/$GROUP/file?path=orders.csv`), timed(linear, `GET /chats/$GROUP/export`),
	timed(flat, `GET /chats/$GROUP/case?turn=0`),
	timed(linear, `GET /skills`), timed(linear, `GET /skills/access?chat=$GROUP`),
	timed(flat, `GET /people`), timed(flat, `GET /people/$ADMIN`), timed(linear, `GET /people/$ADMIN/export`), timed(linear, `GET /people/$ADMIN/erase`),
	timed(linear, `GET /usage`), timed(linear, `GET /usage.csv`), timed(flat, `GET /audit`), timed(linear, `GET /audit.csv`),

	timed(flat, `skillgate init --config init$RUN/skillgate.yaml --platform none --provider $MODEL --api-key key --model test-model --no-check`),
	timed(linear, `skillgate doctor --offline`),
	timed(flat, `skillgate console link`),
	timed(flat, `skillgate chat hello`),
	timed(flat, `skillgate cap list --session $GROUP`),
	timed(flat, `skillgate cap call memory_list --session $GROUP`),
	timed(linear, `skillgate skill list`),
	timed(flat, `skillgate skill install ./source/given-$RUN --yes`),
	timed(flat, `skillgate skill update given-$RUN --yes`),
	timed(flat, `skillgate skill remove given-$RUN`),
	timed(linear, `skillgate library status`),
	timed(linear, `skillgate sessions list`),
	timed(linear, `skillgate sessions show $GROUP`),
	timed(flat, `skillgate sessions case $GROUP`),
	timed(flat, `skillgate eval --list`),
	timed(linear, `skillgate sessions export $GROUP`),
	timed(linear, `skillgate people export $ADMIN`),
	timed(linear, `skillgate audit`),
	timed(linear, `skillgate usage`),
	timed(flat, `skillgate pair list`),
	timed(flat, `skillgate pair approve $CODE`),
	timed(flat, `skillgate pair revoke 90$RUN`),
	timed(linear, `skillgate outbox list`),
	timed(flat, `skillgate outbox retry $LOST`),
	timed(flat, `skillgate outbox drop $LOST`),
	timed(linear, `skillgate store backup backup$RUN.db`),
	timed(flat, `skillgate store adopt`),
	timed(linear, `skillgate sessions delete tg::50$RUN`),
	timed(linear, `skillgate people delete tg:60$RUN --yes`),
	timed(linear, `skillgate store copy $EMPTY_POSTGRES`, stopServe),
}

// untimed says why something has no entry.
var untimed = map[string]string{
	"skillgate serve":               "tests/bench times its start",
	"skill_propose":                 "it starts a review, which waits for an admin",
	"GET /reviews/{name}/{id}/file": "it needs such a review",
	"task_tell":                     "it needs a task that is running, and the steps here wait until nothing is",
	"task_stop":                     "as task_tell",
	"task_plan":                     "as task_tell",
	"chat_send":                     "it needs a press on its card",
	"GET /chat/file":                "it copies stored bytes, which only a turn on that page can put there",
}
