alter table {{ name }} replica identity full
