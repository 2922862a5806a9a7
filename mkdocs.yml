# `mkdocs build` writes the manual with its API reference to site/.
site_name: CLARET
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
nav:
  - index.md
  - Clinicians: [clinic.md, mrsi.md, workbench.md]
  - Researchers: [suites.md, tables.md, study.md, statistics.md, cluster.md]
  - Plugin authors: [plugin-authors.md, contracts.md]
  - The other plugins:
      [quantification.md, fusion.md, nuclei.md, tracking.md, napari.md, thermometry.md, angiography.md]
  - Look-up: [formats.md, validation.md, performance.md, architecture.md]
  - API: [api/framework.md, api/toolkit.md, api/spectra.md, api/images.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            docstring_style: google
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            members_order: alphabetical
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
