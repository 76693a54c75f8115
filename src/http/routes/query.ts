import type { Services } from '../../app/services.ts';
import type { Route } from '../route.ts';

export function queryRoutes(_services: Services): Route[] {
  return [];
}
