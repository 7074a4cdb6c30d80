"""What other tools call our columns. `eval` takes these names unasked, and `init` proposes them."""

import re
from collections.abc import Iterable

from rankwh.inputs.layout import column_key

# The likeliest come first: PyTerrier's `docid` is internal, and its `query` is the text.
# A name with a question mark may well mean something else, so it serves only `init`, which shows its guesses.
_NAMES = {
    "request_id": "req_id? search_id srch_id? impression_id query_id? list_id? slate_id? rec_id? recommendation_id? "
    "serp_id? request? qid? session_id",
    "query_id": "qid topic_id request_id topic query user_id user customer_id query_text",
    "item_id": "docno doc_id corpus_id document_id product_id prop_id? article_id sku? sku_id? goods_id? video_id? "
    "content_id? listing_id? object_id? asin? pid item product? doc",
    "position": "pos? rank slot? ordinal? rank_position? display_position? index?",
    "score": "prediction y_score y_pred",
    "items": "item_ids doc_ids product_ids? article_ids_inview? results? result_ids? recommendations shown_items? "
    "item_list? query_response_hit_ids? hits? products? impressions? shown?",
    "ts": "date_time? event_time? impression_time? request_time? timestamp datetime event_timestamp? event_ts? time? "
    "created_at? logged_at? shown_at? date?",
    "user_id": "uid? user customer_id member_id? account_id?",
    "device_id": "anonymous_id? anon_id? visitor_id? client_id? cookie_id? browser_id? user_pseudo_id? install_id?",
    "session_id": "visit_id? session?",
    "surface": "placement? widget? shelf? carousel? module? page_type?",
    "list_name": "item_list_name?",
    "currency": "currency_code? ccy?",
    "model": "model_name? model_id? model_version? variant? arm? ranker? algorithm? algo? policy? treatment? "
    "ab_group? bucket?",
    "click": "clicked is_click is_clicked click_bool clicks was_clicked clk? binary_relevance",
    "favorite": "favorited favourite is_favorite liked is_like wishlisted",
    "cart": "carted add_to_cart added_to_cart is_cart",
    "purchase": "purchased is_purchase bought booked booking_bool converted conversion ordered",
    "dwell": "dwell_time dwell_seconds dwell_s dwell_ms dwell_time_ms",
    "watch": "watch_time watch_seconds play_time watch_ms watch_time_ms play_time_ms",
    "revenue": "gmv gross_bookings_usd order_value",
    "grade": "relevance relevance_grade? rel label judgment judgement relevant rating esci_label gain y_true",
    "event_type": "event event_name action action_name action_type behavior behavior_type type",
    "event_id": "uuid message_id",
    "order_id": "transaction_id purchase_id booking_id order_number",
    "value": "event_value",
    "seconds": "duration duration_seconds duration_ms",
    "money": "revenue amount order_value price",
    "published_at": "published published_time publish_time publish_date release_date created_at",
    "query": "query_text search_query user_query keyword search_term query_id qid",
    "title": "product_title? item_title? product_name? item_name? headline? name?",
    "popularity": "interactions count",
    "category": "category_id genre",
}
FIELD_NAMES = tuple(_NAMES)


def names_of(*fields: str, may_guess: bool = False) -> tuple[str, ...]:
    names = (name for field in fields for name in (field, *_NAMES.get(field, "").split()))
    return tuple(name.removesuffix("?") for name in names if may_guess or not name.endswith("?"))


def name_key(name: str) -> str:
    """RecBole writes a column's type after its name, as in user_id:token."""
    return column_key(re.sub(r":(token|float)(_seq)?$", "", name))


def first_of(names: Iterable[str], offered: Iterable[str]) -> str | None:
    """The table's spelling of the first of the names that it has."""
    by_key = {name_key(name): name for name in reversed(list(offered))}
    return next((by_key[key] for key in map(name_key, names) if key in by_key), None)
