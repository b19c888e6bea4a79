# scripts/build-site gathers the pages, and then runs this.
site_name: Volley
docs_dir: build-checks/pages
site_dir: build-checks/site
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
plugins: [search, offline]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, toc: {permalink: true}]
validation: {anchors: warn, omitted_files: warn}
nav:
  - index.md
  - tutorial.md
  - start.md
  - concepts.md
  - Guides: [sight.md, shooting.md, characters.md, worlds.md, areas.md, jobs.md, cooked.md, capture.md, porting.md, python.md, godot.md]
  - Tools: [commands.md, pictures.md, formats.md, studies.md]
  - Facts: [performance.md, limits.md, architecture.md, changelog.md, licence.md]
  - API reference: [reference/base.md, reference/shape.md, reference/world.md, reference/edits.md, reference/query.md, reference/trace.md,
      reference/raycast.md, reference/through.md, reference/shaft.md, reference/move.md, reference/position.md, reference/near.md,
      reference/batch.md, reference/queue.md, reference/jobs.md, reference/sight.md, reference/areas.md, reference/cooked.md,
      reference/capture.md, reference/debug.md, reference/io.md]
