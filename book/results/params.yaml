profile: quick
vlaro_bundled: true
