# shellcheck shell=bash
# What .ci/run installs into $tools, and starts in $scratch.

apt_get() {
	[ -n "${apt_updated:-}" ] || apt-get update -qq
	apt_updated=yes
	DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends "$@" >/dev/null
}

postgres_bin() { find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1; }

# npm_once installs exact versions into a folder, unless the last run has.
npm_once() {
	local folder=$1
	shift
	[ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
	npm install --silent --no-audit --no-fund --prefix "$folder" "$@"
	echo "$*" >"$folder/installed"
}

install_tools() {
	mkdir -p "$tools"
	[ -n "$(postgres_bin)" ] || apt_get install postgresql
	# The shell's sandbox, and the programs that its tests run inside it.
	ls /usr/bin/{bwrap,curl,git,python3} >/dev/null 2>&1 || apt_get install bubblewrap curl git python3
	# What the document tests compare with, and a font for Chinese labels.
	ls /usr/bin/{pdftotext,localc,lowriter,loimpress} /usr/share/poppler/cMap /usr/share/doc/fonts-noto-cjk >/dev/null 2>&1 ||
		apt_get install poppler-utils poppler-data libreoffice-calc libreoffice-writer libreoffice-impress fonts-noto-cjk
	export SKILLGATE_TEST_CHROMIUM=/usr/bin/chromium
	[ -x "$SKILLGATE_TEST_CHROMIUM" ] || apt_get install chromium
	[ -x /usr/bin/ffmpeg ] || apt_get install ffmpeg
	command -v systemd-analyze >/dev/null || apt_get install systemd
	if [ ! -x "$tools/prometheus/usr/bin/promtool" ]; then
		# Unpacked and not installed, which would start a server.
		(cd "$scratch" && apt_get download prometheus && dpkg -x prometheus_*.deb "$tools/prometheus")
	fi
	export SKILLGATE_TEST_ALERTMANAGER=$tools/alertmanager/usr/bin/prometheus-alertmanager
	if [ ! -x "$SKILLGATE_TEST_ALERTMANAGER" ]; then
		(cd "$scratch" && apt_get download prometheus-alertmanager && dpkg -x prometheus-alertmanager_*.deb "$tools/alertmanager")
	fi
	# Debian's build looks for its templates at a fixed place.
	[ -d /usr/share/prometheus/alertmanager ] || cp -r "$tools/alertmanager/usr/share/prometheus" /usr/share/
	if [ ! -x "$tools/conda/bin/golangci-lint" ] || [ ! -x "$tools/conda/bin/docker-compose" ]; then
		rm -rf "$tools/conda"
		micromamba create -q -y -p "$tools/conda" -c conda-forge golangci-lint=2.12.2 docker-compose
	fi
	[ -x "$tools/llama/bin/llama-server" ] || micromamba create -q -y -p "$tools/llama" -c conda-forge 'llama.cpp=9222=cpu*'
	export SKILLGATE_TEST_LLAMA_SERVER=$tools/llama/bin/llama-server
	npm_once "$tools/mcp" @modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31
	export SKILLGATE_TEST_MCP_BIN=$tools/mcp/node_modules/.bin
	# The conformance suite needs a newer Node.js than Debian's.
	export SKILLGATE_TEST_NODE=$tools/node/bin/node
	[ -x "$SKILLGATE_TEST_NODE" ] || micromamba create -q -y -p "$tools/node" -c conda-forge nodejs=22
	export SKILLGATE_TEST_MCP_CONFORMANCE=$tools/conformance/node_modules/.bin/conformance
	npm_once "$tools/conformance" @modelcontextprotocol/conformance@0.1.16
	export PATH=$tools/conda/bin:$tools/prometheus/usr/bin:$PATH
}

# as_postgres runs one of PostgreSQL's programs, which refuse to run as root.
as_postgres() {
	local program
	program=$(postgres_bin)/$1
	shift
	if [ "$(id -u)" -eq 0 ]; then
		(cd / && runuser -u postgres -- "$program" "$@")
	else
		"$program" "$@"
	fi
}

start_postgres() {
	local port
	port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close() })')
	chmod a+x "$scratch"
	mkdir "$scratch/postgres"
	[ "$(id -u)" -ne 0 ] || chown postgres "$scratch/postgres"
	as_postgres initdb --auth trust --username postgres --encoding UTF8 --no-locale --pgdata "$scratch/postgres/data" >/dev/null
	as_postgres pg_ctl start --wait --silent --pgdata "$scratch/postgres/data" --log "$scratch/postgres/log" \
		--options "-h 127.0.0.1 -p $port -k $scratch/postgres -N 300 -c fsync=off"
	export SKILLGATE_TEST_POSTGRES=postgres://postgres@127.0.0.1:$port/postgres
}

stop_postgres() {
	[ ! -f "$scratch/postgres/data/postmaster.pid" ] || as_postgres pg_ctl stop --silent --mode immediate --pgdata "$scratch/postgres/data"
}
