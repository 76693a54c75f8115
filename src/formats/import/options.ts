import { z } from 'zod';

/** Names parted by commas, or a repeated parameter, whose values are taken whole. */
export const nameList = z
  .union([z.string().transform((text) => text.split(',')), z.array(z.string())])
  .transform((names) => names.map((name) => name.trim()).filter(Boolean));

const flag = z.stringbool();

/** Each inference has an option that overrides it. They arrive as the parameters of a URL. */
export const importOptions = z
  .object({
    db: z.string().describe('The database; else the one that an InfluxDB export names, else "default".'),
    measurement: z.string().describe("The measurement; else the file's own, else the file's name."),
    filename: z.string().describe("The file's name, from which a table's measurement is named."),
    format: z.enum(['csv', 'tsv', 'json', 'jsonl', 'line']),
    encoding: z.string(),
    delimiter: z.string().min(1).describe('A character, "tab" or "space".'),
    skip: z.coerce.number().int().min(0).describe('The number of lines above the header.'),
    header: flag.describe('false: there is no header.'),
    columns: nameList.describe("Names for the columns, in place of the header's."),
    rows: z.string().describe('Where the rows of a JSON document are, such as $.data.items.'),
    time: nameList.describe('The time column, or the columns that make up the time.'),
    time_format: z.string().describe('s, ms, us, ns, excel, or a pattern such as dd.MM.yyyy HH:mm.'),
    date_order: z.enum(['dmy', 'mdy', 'ymd']),
    tz: z.string().describe("The zone of times without an offset; else the database's."),
    decimal: z.enum(['.', ',', 'point', 'comma']),
    missing: nameList.describe('Further cells that mean "no value", such as -200.'),
    tags: nameList.describe('The columns that tell series apart. Empty: none.'),
    add_tags: nameList.describe('key=value pairs for every series.'),
    fields: nameList.describe('Only these columns become fields.'),
    text: nameList.describe('Columns to keep as text.'),
    skip_bad_rows: flag,
    dry_run: flag.describe('Check everything and store nothing.'),
  })
  .partial();

export type ImportOptions = z.infer<typeof importOptions>;
