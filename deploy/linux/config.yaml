# The flight recorder's config. Only llmtop-record.service reads it.
#
#   sudo systemctl enable --now llmtop-record         start it
#   sudo systemctl restart llmtop-record              after a change here
#   sudo llmtop replay /var/lib/llmtop --from 03:00   see what happened then

# With no targets, it records the servers that it finds on this machine.
#targets:
#  - localhost:8000
#  - gpu[01-16]:8000
#  - gpu[01-16]:9400

# Any flag of `llmtop record`, by its long name. These are the defaults.
#interval: 1s
#full-detail: 1d
#keep: 30d
#max-size: 2GiB

# Serve findings and figures to a Prometheus on this machine. It is off by default.
#listen: 9877

# Everyone can read this file. For tokens and keys, see /usr/share/doc/llmtop/docs/install.md.
