import { serve } from "./plugin/serve.ts";
import { createServer } from "./provider.ts";

serve(createServer);
