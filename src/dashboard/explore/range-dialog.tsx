import { DateTime } from 'luxon';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatTime, type Range } from '../steps.ts';
import { Form, TextField } from '../ui/controls.tsx';
import { Notice } from '../ui/feedback.tsx';
import { Dialog } from '../ui/layout.tsx';
import { showRange } from './view.ts';

const PATTERN = 'yyyy-MM-dd HH:mm:ss';

export function RangeDialog({ range, zone, onClose }: { range: Range; zone: string; onClose: () => void }): VNode {
  const [from, setFrom] = useState(formatTime(range.start, zone, PATTERN));
  const [to, setTo] = useState(formatTime(range.end, zone, PATTERN));
  const [problem, setProblem] = useState<string>();
  const submit = (): void => {
    const read = (text: string): number => DateTime.fromISO(text.trim().replace(' ', 'T'), { zone }).toMillis();
    const bad = [from, to].find((text) => Number.isNaN(read(text)));
    if (bad !== undefined) return setProblem(`“${bad}” is not a time. Write it like 2016-08-25 or 2016-08-25 13:15.`);
    if (read(from) >= read(to)) return setProblem('The end must be after the start.');
    showRange({ start: read(from), end: read(to) });
    onClose();
  };
  return (
    <Dialog title="Choose a range" onClose={onClose}>
      <Form onSubmit={submit}>
        <div class="fields">
          <TextField label="From" required hint={`In ${zone}`} value={from} onChange={setFrom} />
          <TextField label="To" required hint="Not included" value={to} onChange={setTo} />
        </div>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <button class="primary">Show</button>
      </Form>
    </Dialog>
  );
}
