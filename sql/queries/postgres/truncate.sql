truncate {% for name in tables %}{{ rankwh.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %}
