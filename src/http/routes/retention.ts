import type { Services } from '../../app/services.ts';
import type { Route } from '../route.ts';

export function retentionRoutes(_services: Services): Route[] {
  return [];
}
