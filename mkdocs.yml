# `make docs` builds the manual into site/.
site_name: intuphys
site_description: Intuitive physics with block towers, puck worlds and people
use_directory_urls: false # so that the pages open from disk
exclude_docs: "*.py"
validation:
  anchors: warn
  omitted_files: warn
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
markdown_extensions: [pymdownx.superfences]
hooks: [docs/reference/commands.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_source: false, show_root_heading: true, show_root_full_path: false, heading_level: 3, separate_signature: true}
nav:
  - Start: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/design-towers.md
      - how-to/tower-data.md
      - how-to/environment.md
      - how-to/own-photos.md
      - how-to/score-your-model.md
      - puck-scenes.md
      - puck-measure.md
      - how-to/studies.md
      - how-to/tower-responses.md
      - how-to/sharing.md
      - how-to/clusters.md
  - Methods:
      - data.md
      - tower-scenes.md
      - tower-networks.md
      - derender.md
      - tower-scoring.md
      - people.md
      - pucks.md
      - puck-inference.md
  - Results: [results.md, benchmarks.md]
  - Reference: [reference/python.md, reference/commands.md, config.md, workflow.md, architecture.md]
