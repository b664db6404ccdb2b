title: onevec
author: The onevec contributors
copyright: "2026"
only_build_toc_files: true
bibtex_bibfiles: [references.bib]

# onevec executes the notebooks with papermill first, and stops at the first that fails.
execute:
  execute_notebooks: "off"
  stderr_output: remove

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  config:
    myst_heading_anchors: 3
    nb_merge_streams: true
    html_show_copyright: false
    bibtex_default_style: unsrt
    html_theme_options:
      navbar_persistent: []  # the sidebar has a search box, so this bar would only take room
