"""What people read: STATE.md, REPORT.md and the last message."""
