analyze {{ tables | join(', ', attribute='name') }}
