format: jb-book
root: intro
parts:
  - caption: Overview
    chapters:
      - file: findings
      - file: rules
      - file: notation
      - file: glossary
  - caption: BiVaSE
    chapters:
      - file: chapters/01_corpus
      - file: chapters/02_model
      - file: chapters/03_phase_1
      - file: chapters/04_phase_2
      - file: chapters/05_phase_3
      - file: chapters/06_phase_4
      - file: chapters/07_latent_space
      - file: chapters/08_tasks
  - caption: Across languages
    chapters:
      - file: chapters/08b_pairs
      - file: chapters/09_laro
      - file: chapters/10_vlaro
      - file: chapters/10b_pretrained
      - file: chapters/11_crosslingual
      - file: chapters/12_spaces
  - caption: The claims
    chapters:
      - file: chapters/13_search
      - file: chapters/14_tables
      - file: chapters/15_controls
      - file: chapters/15b_variational
      - file: chapters/16_audit
  - caption: Cost
    chapters:
      - file: chapters/17_cost
  - caption: Explore
    chapters:
      - file: chapters/18_explore
  - caption: Use it
    chapters:
      - file: guide/use
      - file: use/search
      - file: use/mine_pairs
      - file: use/label
      - file: use/duplicates
  - caption: Manual
    chapters:
      - file: guide/commands
      - file: guide/files
      - file: guide/api
      - file: guide/model-card
      - file: guide/running
      - file: guide/parameters
      - file: guide/own-data
      - file: guide/scaling
      - file: guide/formats
      - file: guide/contributing
  - caption: Sources
    chapters:
      - file: guide/data
      - file: reproducibility
      - file: references
