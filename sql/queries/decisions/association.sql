{# How each measure of `followed_users` goes with one outcome.

   Variances are sums of squared influences, which assume neither normal outcomes nor equal spread.
   The covariances of the correlations say which of them can be told apart. #}
with spreads as (
    select
        {%- for nth in nths %}
        sqrt(sum(x_{{ nth }} * x_{{ nth }})) as x_norm_{{ nth }},
        sum(x_{{ nth }} * {{ outcome }}) as product_{{ nth }},
        {%- endfor %}
        sqrt(sum({{ outcome }} * {{ outcome }})) as y_norm
    from followed_users
    {#- What is left of a constant, once its mean is taken off, is rounding. #}
    having y_norm > 1e-9
),

scaled as (
    select
        {%- for nth in nths %}
        case when x_norm_{{ nth }} > 1e-9 then y_norm / x_norm_{{ nth }} end as scale_{{ nth }},
        x_{{ nth }} / y_norm * scale_{{ nth }} as x_{{ nth }},
        product_{{ nth }} / (y_norm * y_norm) * scale_{{ nth }} as r_{{ nth }},
        {%- endfor %}
        {{ outcome }} / y_norm as y
    from followed_users
    cross join spreads
),

influences as (
    select
        *
        {%- for nth in nths %},
        x_{{ nth }} * y - r_{{ nth }} * (x_{{ nth }} * x_{{ nth }} + y * y) / 2 as on_r_{{ nth }},
        x_{{ nth }} * (y - r_{{ nth }} * x_{{ nth }}) * scale_{{ nth }} as on_slope_{{ nth }}
        {%- endfor %}
    from scaled
)

select
    {%- for nth in nths %}
    any_value(r_{{ nth }}) as r_{{ nth }},
    any_value(r_{{ nth }} * scale_{{ nth }}) as slope_{{ nth }},
    sum(on_slope_{{ nth }} * on_slope_{{ nth }}) as slope_variance_{{ nth }},
    {%- endfor %}
    {%- for one, other in pairs %}
    sum(on_r_{{ one }} * on_r_{{ other }}) as r_covariance_{{ one }}_{{ other }},
    {%- endfor %}
    count(*) as users
from influences
