site_name: lmnet
site_description: Local model networks, accurate, fast and readable nonlinear models with no tuning
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/public_names.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - admonition
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warnings: false}
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - getting-started.md
  - choosing.md
  - Guides:
      - engine-map.md
      - soft-sensor.md
      - plant-model.md
  - Reference:
      - data-files.md
      - command-line.md
      - train.md
      - estimators.md
      - dynamics.md
      - prior-knowledge.md
      - trust.md
      - planning.md
      - views.md
      - export.md
      - scale.md
      - model-file.md
      - api.md
      - limits.md
      - matlab.md
  - Methods:
      - refined-tree.md
      - thesis.md
      - dynamics-method.md
      - architecture.md
  - Measurements:
      - benchmarks.md
      - speed.md
