# The manual, which `edgewise up` serves at /manual/. `make manual` builds it.
site_name: Edgewise
site_dir: gateway/edgewise_gateway/manual/built
use_directory_urls: false
hooks: [docs/hooks.py]

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - guides/llm-approval.md
      - guides/rule-change.md
      - guides/migrating.md
      - guides/production.md
  - concepts.md
  - Reference:
      - Building:
          - console.md
          - canvas.md
          - tables.md
          - spreadsheets.md
          - formulas.md
          - function-reference.md
          - numbers.md
          - nodes.md
          - node-reference.md
          - code.md
          - diagnostics.md
          - editing.md
      - Models and other systems:
          - models.md
          - agents.md
          - knowledge.md
          - calls.md
          - openapi.md
          - activities.md
          - files.md
      - Testing and publishing:
          - history.md
          - foresight.md
          - data-sets.md
          - branches.md
          - rollouts.md
          - git.md
      - Running:
          - runs.md
          - embedding.md
      - Questions and help:
          - search.md
          - plans.md
          - suggestions.md
          - advice.md
          - assistant.md
      - Import and export:
          - importing.md
          - dmn.md
          - dify.md
          - lda-wf.md
          - exporting.md
      - Interfaces:
          - api.md
          - clients.md
          - command-reference.md
      - Operations:
          - operating.md
          - settings-reference.md
          - deployment.md
          - monitoring.md
          - privacy.md
          - audit.md
          - performance.md
  - Contributing:
      - architecture.md
      - extending.md
      - releasing.md
  - changelog.md

# Each of these fails a strict build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: |
  *.py
  __pycache__/
  *.map
  /assets/javascripts/lunr/

theme:
  name: material
  font: false # it would come from another host
  icon: {logo: material/graph-outline}
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
