import { api } from './api/request.ts';
import type { Series, SeriesList } from './api/types.ts';
import { useLoad } from './use-load.ts';

/** The first series of a database, from which a form suggests names. The form works without them. */
export function useSomeSeries(db: string): readonly Series[] {
  const query = { db, limit: '1000' };
  return useLoad((signal) => api<SeriesList>('GET', 'series', { query, signal }), [db]).data?.series ?? [];
}
