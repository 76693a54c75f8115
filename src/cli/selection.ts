import { type Command, InvalidArgumentError } from 'commander';

/** The flags that `query` and `export` share. */
export interface SelectionFlags {
  readonly measurement?: string;
  readonly fields?: string[];
  readonly where?: Record<string, unknown>;
  readonly start?: string;
  readonly end?: string;
  readonly tz?: string;
  readonly every?: string;
  readonly aggregates?: string[];
}

/** Reads `a,b`, and adds to the names of an earlier use of the flag. `\,` is a comma within a name. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/(?<!\\),/).map((name) => name.replaceAll('\\,', ',').trim())];
}

function condition(text: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, key, values] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  try {
    if (text.startsWith('{')) return { ...earlier, ...(JSON.parse(text) as object) };
  } catch {
    throw new InvalidArgumentError('It is not valid JSON.');
  }
  if (key === undefined) throw new InvalidArgumentError('Write it as tag=value, or tag=a,b for either.');
  const before = Object.hasOwn(earlier, key) && Array.isArray(earlier[key]) ? (earlier[key] as string[]) : [];
  return { ...earlier, [key]: commaList(values!, before) };
}

export function addSelectionFlags(command: Command): Command {
  return command
    .option('-m, --measurement <name>', 'the measurement')
    .option('--fields <names>', 'only these fields', commaList)
    .option('--where <tag=values>', 'only series with one of these values; repeatable, or a JSON filter', condition)
    .option('--start <time>', 'from this time: 2024-01-31, 2024-01-31T13:00Z or now-6h')
    .option('--end <time>', 'up to, and without, this time')
    .option('--tz <zone>', "the zone of times and calendar buckets (default: the database's)")
    .option('--every <duration>', 'a row for each bucket: 5m, 1h, 1d, 1w, 1mo, 1y')
    .option('--aggregates <names>', 'count, sum, mean, min, max, first, last, median, p95, …', commaList);
}
