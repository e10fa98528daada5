scheduler: greedy
rerun-incomplete: true
keep-going: true
# qmlbench takes its own lock on the folder, which a killed run does not leave behind.
nolock: true
# Every output's path holds a hash of all that it depends on.
rerun-triggers: mtime
quiet: [host, reason]
