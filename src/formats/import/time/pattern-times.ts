import { DateTime } from 'luxon';
import { InputError, messageOf, quote } from '../../../model/errors.ts';
import { MS } from '../../../time/units.ts';
import type { TimeFormat, TimeSurvey } from './time-format.ts';

/** Times in a pattern of luxon's that the user gave. */
export function patternTimes(pattern: string): TimeSurvey {
  const refuse = (cause: string): never => {
    const remedy = 'Give s, ms, us, ns, excel, or a pattern such as "dd.MM.yyyy HH:mm:ss"';
    throw new InputError('bad_time_format', `The time format ${quote(pattern)} ${cause}. ${remedy}.`);
  };
  const tokens = pattern.replace(/'[^']*'/g, '');
  // Luxon would take a missing year from today's date.
  if (!/yy|kk/.test(tokens) || tokens.includes('%')) refuse('has no year (yyyy or yy)');
  const isLocal = !/z/i.test(tokens);
  const settings = { zone: 'utc', locale: 'en-US' };
  const parser = DateTime.buildFormatParser(pattern, settings);
  const format: TimeFormat = {
    description: `in the pattern ${pattern}`,
    hasLocalTimes: isLocal,
    read(text) {
      try {
        const parsed = DateTime.fromFormatParser(text, parser, settings);
        return parsed.isValid ? { time: parsed.toMillis() * MS, isLocal, isDate: !/h/i.test(tokens) } : undefined;
      } catch (error) {
        return refuse(`cannot be used: ${messageOf(error)}`);
      }
    },
  };
  return { add: (text) => format.read(text)?.time, settle: () => format };
}
