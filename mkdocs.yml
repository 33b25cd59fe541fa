site_name: nervura
theme: readthedocs
use_directory_urls: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false }
            inherited_members: true
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: ["!^_", "!^check_state$"]
nav:
  - index.md
  - tour.md
  - choosing.md
  - Tables: [mapping.md, explorer.md, groups.md, alarms.md, results.md, transactions.md, panels.md, config.md, sharing.md, training.md, tables.md, columns.md, formats.md, scale.md]
  - Models: [maps.md, competitive.md, perceptrons.md, hebbian.md, grammars.md, models.md]
  - Applications:
      - applications/index.md
      - applications/speech.md
      - applications/documents.md
      - applications/textures.md
      - applications/arm.md
      - applications/water.md
      - applications/radar.md
      - applications/handwriting.md
      - applications/brain.md
      - applications/compression.md
  - lab.md
  - gallery.md
  - from-minisom.md
  - reference.md
  - speed.md
  - architecture.md
  - reference-data.md
