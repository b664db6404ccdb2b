format: jb-book
root: intro
parts:
  - caption: Overview
    chapters:
      - file: findings
  - caption: Learn
    chapters:
      - file: chapters/00_vae
      - file: chapters/18_explore
      - file: related-work
  - caption: Reproduce
    chapters:
      - file: chapters/01_corpus
      - file: chapters/02_model
      - file: chapters/03_phase_1
      - file: chapters/04_phase_2
      - file: chapters/05_phase_3
      - file: chapters/06_phase_4
      - file: chapters/07_latent_space
      - file: chapters/08_tasks
      - file: chapters/09_laro
      - file: chapters/10_vlaro
  - caption: Test
    chapters:
      - file: rules
      - file: chapters/11_crosslingual
      - file: chapters/12_pretrained
      - file: chapters/13_search
      - file: chapters/14_tables
      - file: chapters/15_controls
      - file: chapters/16_audit
      - file: chapters/17_roundtrip
  - caption: Use
    chapters:
      - file: guide/install
      - file: guide/use
      - file: use/search
      - file: use/mine_pairs
      - file: use/label
      - file: use/duplicates
      - file: use/evaluate
      - file: guide/commands
      - file: guide/files
      - file: guide/api
      - file: guide/editing
      - file: guide/model-card
      - file: guide/verbatim-card
      - file: guide/running
      - file: guide/parameters
      - file: guide/own-data
      - file: guide/scaling
      - file: guide/cost
      - file: guide/formats
      - file: guide/contributing
  - caption: Reference
    chapters:
      - file: notation
      - file: glossary
      - file: guide/data
      - file: reproducibility
      - file: references
