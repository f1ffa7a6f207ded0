-- Each connection reads its own slice of the keys.
\let slice_first :table_size * :client_id / :threads + 1
\let slice_last greatest(:slice_first, :table_size * (:client_id + 1) / :threads)
