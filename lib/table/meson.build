library_sources += files(
  'humane.c',
  'names.c',
  'quantiles.c',
  'repeat.c',
  'rows.c',
  'summary.c',
  'summary_table.c',
  'table.c',
)
