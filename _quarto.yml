project:
  type: website

format:
  html:
    theme: [cosmo, styles.scss]
    toc: true
    html-math-method: mathml
    code-overflow: wrap
    grid: { sidebar-width: 260px, body-width: 1000px, margin-width: 200px }

website:
  search: true
  page-navigation: true
  navbar:
    background: primary
    left:
      - { text: Tutorials, href: tutorials/1-first-curation.ipynb }
      - { text: Guides, href: guides/commands.ipynb }
      - { text: Results, href: guides/results-comparison.ipynb }
      - { text: API, href: api/api.ipynb }
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - { text: Overview, href: index.ipynb }
      - { section: Tutorials, contents: "tutorials/*.ipynb" }
      - section: Guides
        contents:
          - guides/commands.ipynb
          - guides/formats.ipynb
          - guides/output.ipynb
          - guides/settings.ipynb
          - guides/method.ipynb
          - guides/limits.ipynb
          - guides/plugins.ipynb
          - guides/running.ipynb
          - guides/export.ipynb
          - guides/training.ipynb
          - guides/loop.ipynb
          - guides/worlds.ipynb
          - guides/agents.ipynb
      - section: Results
        contents:
          - guides/results-comparison.ipynb
          - guides/results-speed.ipynb
          - guides/results.ipynb
          - guides/results-training.ipynb
          - guides/results-worlds.ipynb
      - section: The project
        contents:
          - guides/contributing.ipynb
          - guides/credits.ipynb
          - changelog.md
      - { section: API, contents: "api/**/*.ipynb" }

metadata-files: [nbdev.yml]
