# `mkdocs build` writes the manual with its API reference to site/.
site_name: CLARET
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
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
