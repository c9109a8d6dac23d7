- id: maker-checker
  name: maker-checker
  description: A model reviews the staged change, and a rejection stops the commit.
  entry: maker-checker --review --staged
  language: python
  # git says what changed, and one request covers it all, even if it only deletes.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
