import type { Services } from '../../app/services.ts';
import type { Route } from '../route.ts';

export function sourcesRoutes(_services: Services): Route[] {
  return [];
}
