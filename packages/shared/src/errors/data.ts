export const DATA_ERRORS = {
  BAD_TABLE_NAME: {
    status: 400,
    meaning: 'A table name is 1 to 64 letters, digits, underscores, hyphens and dots.',
  },
  KEY_TOO_LONG: { status: 413, meaning: 'A key to be stored is longer than 64 KiB.' },
  VALUE_TOO_LONG: { status: 413, meaning: "A value is longer than the table's engine allows." },
  BAD_ROWS: { status: 400, meaning: 'Rows to be stored are broken. Nothing was changed.' },
  DUPLICATE_KEY: {
    status: 400,
    meaning: 'An import gives one key two different values. Nothing was changed.',
  },
  NEEDS_FORCE: {
    status: 409,
    meaning:
      'An import would lose most rows, a column or the grants of a table, or a restore would replace one. Nothing was changed.',
  },
  TABLE_DAMAGED: {
    status: 500,
    meaning: "A table's stored bytes are not those that were written. Restore, import or drop it.",
  },
  BAD_BACKUP: { status: 400, meaning: 'A backup is damaged or cut off, or is not a backup.' },
  BACKUP_TOO_NEW: { status: 400, meaning: 'A later release of blindkv wrote the backup.' },
  DISK_FULL: { status: 507, meaning: 'The data folder has no room. Nothing was changed.' },
  DATA_FOLDER_IN_USE: { meaning: 'Another process owns the data folder.' },
  DATA_FOLDER_TOO_NEW: { meaning: 'A later release of blindkv wrote the data folder.' },
  BAD_DATA_FOLDER: { meaning: "The data folder is missing, damaged or not blindkv's." },
  BAD_FILE: {
    meaning: 'A file cannot be read or written, or is not in the format that was named.',
  },
  AMBIGUOUS_FILE: {
    meaning: 'A file can be read in two ways. The message gives the flag for each.',
  },
  BAD_USAGE: { meaning: 'The arguments of a command do not make sense together.' },
}
