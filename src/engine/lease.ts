import { createHash, randomUUID } from 'node:crypto';
import { leaseKey } from '../documents/keys.ts';
import type { Store } from '../store/store.ts';
import { type Clock, MS, SECOND } from '../time/units.ts';
import { updatePlain } from './plain-documents.ts';

const TERM = 15 * SECOND;
/** A holder asks the store again only when this much of the term is gone. */
const RENEW_AFTER = 3 * SECOND;
/** The store collects the lease of a job that no longer exists. */
const KEEP_MS = 3_600_000;

interface Lease {
  readonly name: string;
  readonly owner: string;
  readonly until: number;
}

/** Gives each job one owner among the instances. That saves double work; nothing is safe only because of it. */
export class Leases {
  private readonly owner = randomUUID();
  private readonly renewedAt = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  async hold(name: string): Promise<boolean> {
    if (!this.store.shared) return true;
    const { owner } = this;
    const now = this.clock();
    if (Math.abs(now - (this.renewedAt.get(name) ?? -Infinity)) < RENEW_AFTER) return true;
    this.renewedAt.delete(name);
    // A term that ends too far ahead was written by a clock that has since been set back.
    const isTaken = (lease: Lease): boolean =>
      lease.owner !== owner && lease.until > now && lease.until < now + 4 * TERM;
    const lease = await updatePlain<Lease>(
      this.store,
      keyOf(name),
      (current) => (current && isTaken(current) ? undefined : { name, owner, until: now + TERM }),
      { expiresAt: new Date(now / MS + KEEP_MS) },
    );
    if (lease?.owner === owner) this.renewedAt.set(name, now);
    return lease?.owner === owner;
  }

  /** Lets another instance take over at once. */
  async releaseAll(): Promise<void> {
    const release = (lease: Lease | undefined): Lease | undefined =>
      lease?.owner === this.owner ? { ...lease, until: 0 } : undefined;
    const options = { expiresAt: new Date(this.clock() / MS + KEEP_MS) };
    await Promise.all([...this.renewedAt.keys()].map((name) => updatePlain(this.store, keyOf(name), release, options)));
    this.renewedAt.clear();
  }
}

/** Names come from users and keys must be short. */
function keyOf(name: string): string {
  return leaseKey(createHash('sha256').update(name).digest('hex').slice(0, 24));
}
