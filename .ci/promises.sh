# shellcheck shell=bash
# The two promises, checked against each commit in .ci/releases.

releases() { grep -v '^#' .ci/releases; }

# build_releases unpacks and builds each release once, for the upgrade test.
build_releases() {
	local commit folder
	for commit in $(releases); do
		folder=$tools/release-$commit
		if [ ! -x "$folder/skillgate" ]; then
			rm -rf "$folder" && mkdir -p "$folder/source"
			git archive "$commit" | tar -x -C "$folder/source"
			go build -C "$folder/source" -o "$folder/skillgate.part" ./cmd/skillgate
			mv "$folder/skillgate.part" "$folder/skillgate"
		fi
		export SKILLGATE_TEST_RELEASED=${SKILLGATE_TEST_RELEASED:+$SKILLGATE_TEST_RELEASED:}$folder/skillgate
	done
}

# check_migrations fails if a migration that a release had was changed, renamed or deleted.
check_migrations() {
	local commit
	for commit in $(releases); do
		git diff --exit-code --no-renames --diff-filter=MD "$commit" -- internal/store/migrations || {
			echo "A migration of the release $commit was changed. Put it back, and add a new one." >&2
			return 1
		}
	done
}

# check_embedders builds and tests each release's own examples/embed against today's code.
check_embedders() {
	local commit folder listed
	for commit in $(releases); do
		listed=$(git ls-tree --name-only "$commit" examples/embed)
		if [ -z "$listed" ]; then
			echo "$commit has no examples/embed."
			continue
		fi
		folder=$scratch/embed-$commit
		mkdir -p "$folder"
		git archive "$commit:examples/embed" | tar -x -C "$folder"
		go mod edit -C "$folder" -replace "skillgate=$PWD"
		# As for anyone who upgrades, tidying adds the modules that today's code needs.
		go mod tidy -C "$folder" && go build -C "$folder" -o /dev/null ./... && go test -C "$folder" -count=1 ./... || {
			echo "The examples/embed of the release $commit no longer works with this code." >&2
			return 1
		}
	done
}
