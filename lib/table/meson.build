library_sources += files(
  'humane.c',
  'names.c',
  'packed.c',
  'quantiles.c',
  'rows.c',
  'summary.c',
  'summary_table.c',
  'table.c',
)
