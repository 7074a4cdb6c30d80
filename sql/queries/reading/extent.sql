select {{ rankwh.local_day('min(ts)') }} as first, {{ rankwh.local_day('max(ts)') }} as last
from ({{ source }}) as typed
