"""One user's data and views, with the cache, jobs and storage behind them."""
