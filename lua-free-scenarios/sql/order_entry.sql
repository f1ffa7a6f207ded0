-- A wholesaler's orders, derived from TPC-C; not comparable with audited results.
\param warehouses 1 "Warehouses, of about 100 MB each" from 1 to 100000
\param waits off "Keying and think times; then give each warehouse 10 connections"

-- Each connection is a terminal of one warehouse, its home. Where there are more warehouses than
-- connections, they are dealt out, and each transaction draws one of its connection's own.
\let first_home :client_id % :warehouses + 1
\function home() :first_home + :threads * random(0, (:warehouses - :first_home) / :threads)
\let own_district :client_id / :warehouses % 10 + 1
\let wait_scale CASE WHEN :waits THEN 1 ELSE 0 END

-- The skewed draws. The constants that shift the names differ between loading and running.
\distribution nurand
\function nurand(a, least, most, c) ((random(0, :a) | random(:least, :most)) + :c) % (:most - :least + 1) + :least
\function any_customer() nurand(1023, 1, 3000, 259)
\function any_item() nurand(8191, 1, 100000, 7911)
\function syllable(digit) nth(:digit + 1, 'BAR', 'OUGHT', 'ABLE', 'PRI', 'PRES', 'ESE', 'ANTI', 'CALLY', 'ATION', 'EING')
\function last_name(n) concat(syllable(:n / 100), syllable(:n / 10 % 10), syllable(:n % 10))
\function any_name() last_name(nurand(255, 0, 999, 223))

\function chance(percent) random(1, 100) <= :percent
\function other_warehouse(home) (:home + random(0, greatest(0, :warehouses - 2))) % :warehouses + 1

-- Seconds, exponential with that mean and cut at ten times it.
\function think_time(mean) CASE WHEN :waits THEN random_exponential(0, 10000 * :mean, 10) / 1000.0 ELSE 0 END

---------------------------------------------------------------------------------------------------
-- The five transactions

\transaction new_order weight 45 keying 18 * :wait_scale think think_time(12)
\set w_id home()
\set d_id random(1, 10)
\set c_id any_customer()
\set lines random(5, 15)
\set all_local 1
\repeat :lines
  \append items any_item()
  \set supplier CASE WHEN chance(1) THEN other_warehouse(:w_id) ELSE :w_id END
  \append suppliers :supplier
  \set all_local CASE WHEN :supplier = :w_id THEN :all_local ELSE 0 END
\endrepeat
-- Orders that lock their stock in the same order do not deadlock.
\sort items
\set is_mistyped chance(1)

BEGIN;
SELECT w_tax, c_discount, c_last, c_credit FROM warehouse, customer
    WHERE w_id = :w_id AND c_w_id = :w_id AND c_d_id = :d_id AND c_id = :c_id;
SELECT d_tax, d_next_o_id AS o_id FROM district WHERE d_w_id = :w_id AND d_id = :d_id FOR UPDATE \gset
UPDATE district SET d_next_o_id = d_next_o_id + 1 WHERE d_w_id = :w_id AND d_id = :d_id;
INSERT INTO orders (o_w_id, o_d_id, o_id, o_c_id, o_entry_d, o_ol_cnt, o_all_local)
    VALUES (:w_id, :d_id, :o_id, :c_id, CURRENT_TIMESTAMP, :lines, :all_local);
INSERT INTO new_order (no_w_id, no_d_id, no_o_id) VALUES (:w_id, :d_id, :o_id);
\repeat :lines as line
  \set item CASE WHEN :is_mistyped AND :line = :lines THEN 100001 ELSE :items[:line] END
  \set i_price NULL
  SELECT i_price, i_name, i_data FROM item WHERE i_id = :item \aset
  \if :i_price IS NOT NULL
    \set supplier :suppliers[:line]
    \set quantity random(1, 10)
    \if :d_id < 10
      \set digit least(:d_id, 9)
      SELECT s_quantity, s_data, s_dist_0${digit} AS dist_info FROM stock
          WHERE s_w_id = :supplier AND s_i_id = :item FOR UPDATE \gset
    \else
      SELECT s_quantity, s_data, s_dist_10 AS dist_info FROM stock
          WHERE s_w_id = :supplier AND s_i_id = :item FOR UPDATE \gset
    \endif
    \set left :s_quantity - :quantity + CASE WHEN :s_quantity - :quantity < 10 THEN 91 ELSE 0 END
    \set remote CASE WHEN :supplier = :w_id THEN 0 ELSE 1 END
    UPDATE stock SET s_quantity = :left, s_ytd = s_ytd + :quantity, s_order_cnt = s_order_cnt + 1,
        s_remote_cnt = s_remote_cnt + :remote WHERE s_w_id = :supplier AND s_i_id = :item;
    \set amount :quantity * :i_price
    INSERT INTO order_line (ol_w_id, ol_d_id, ol_o_id, ol_number, ol_i_id, ol_supply_w_id,
        ol_quantity, ol_amount, ol_dist_info)
        VALUES (:w_id, :d_id, :o_id, :line, :item, :supplier, :quantity, :amount, :dist_info);
  \endif
\endrepeat
\if :i_price IS NULL
  ROLLBACK;
\else
  COMMIT;
\endif

\transaction payment weight 43 keying 3 * :wait_scale think think_time(12)
\set w_id home()
\set d_id random(1, 10)
\set amount random(100, 500000) / 100.0
\if chance(85)
  \set c_w_id :w_id
  \set c_d_id :d_id
\else
  \set c_w_id other_warehouse(:w_id)
  \set c_d_id random(1, 10)
\endif

BEGIN;
UPDATE warehouse SET w_ytd = w_ytd + :amount WHERE w_id = :w_id;
SELECT w_name, w_street_1, w_street_2, w_city, w_state, w_zip FROM warehouse WHERE w_id = :w_id \gset
UPDATE district SET d_ytd = d_ytd + :amount WHERE d_w_id = :w_id AND d_id = :d_id;
SELECT d_name, d_street_1, d_street_2, d_city, d_state, d_zip FROM district
    WHERE d_w_id = :w_id AND d_id = :d_id \gset
\include order_entry_customer
SELECT c_first, c_middle, c_last, c_street_1, c_street_2, c_city, c_state, c_zip, c_phone, c_since,
    c_credit = 'BC' AS has_bad_credit, c_credit_lim, c_discount, c_balance FROM customer
    WHERE c_w_id = :c_w_id AND c_d_id = :c_d_id AND c_id = :c_id FOR UPDATE \gset
\if :has_bad_credit
  \set note concat(:c_id, ' ', :c_d_id, ' ', :c_w_id, ' ', :d_id, ' ', :w_id, ' ', :amount)
  UPDATE customer SET c_balance = c_balance - :amount, c_ytd_payment = c_ytd_payment + :amount,
      c_payment_cnt = c_payment_cnt + 1, c_data = LEFT(CONCAT(TRIM(:note), ' ', c_data), 500)
      WHERE c_w_id = :c_w_id AND c_d_id = :c_d_id AND c_id = :c_id;
\else
  UPDATE customer SET c_balance = c_balance - :amount, c_ytd_payment = c_ytd_payment + :amount,
      c_payment_cnt = c_payment_cnt + 1 WHERE c_w_id = :c_w_id AND c_d_id = :c_d_id AND c_id = :c_id;
\endif
\set h_id unique()
\set h_data concat(:w_name, '    ', :d_name)
INSERT INTO history (h_id, h_c_id, h_c_d_id, h_c_w_id, h_d_id, h_w_id, h_date, h_amount, h_data)
    VALUES (:h_id, :c_id, :c_d_id, :c_w_id, :d_id, :w_id, CURRENT_TIMESTAMP, :amount, :h_data);
COMMIT;

\transaction order_status weight 4 keying 2 * :wait_scale think think_time(10)
\set w_id home()
\set c_w_id :w_id
\set c_d_id random(1, 10)
BEGIN;
\include order_entry_customer
SELECT c_balance, c_first, c_middle, c_last FROM customer
    WHERE c_w_id = :w_id AND c_d_id = :c_d_id AND c_id = :c_id;
SELECT o_id, o_entry_d, o_carrier_id FROM orders
    WHERE o_w_id = :w_id AND o_d_id = :c_d_id AND o_c_id = :c_id ORDER BY o_id DESC LIMIT 1 \gset
SELECT ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d FROM order_line
    WHERE ol_w_id = :w_id AND ol_d_id = :c_d_id AND ol_o_id = :o_id;
COMMIT;

\transaction delivery weight 4 keying 2 * :wait_scale think think_time(5)
\set w_id home()
\set carrier random(1, 10)
BEGIN;
\repeat 10 as d_id
  \set o_id NULL
  SELECT no_o_id AS o_id FROM new_order WHERE no_w_id = :w_id AND no_d_id = :d_id
      ORDER BY no_o_id LIMIT 1 FOR UPDATE \aset
  \if :o_id IS NOT NULL
    DELETE FROM new_order WHERE no_w_id = :w_id AND no_d_id = :d_id AND no_o_id = :o_id;
    UPDATE orders SET o_carrier_id = :carrier WHERE o_w_id = :w_id AND o_d_id = :d_id AND o_id = :o_id;
    SELECT o_c_id FROM orders WHERE o_w_id = :w_id AND o_d_id = :d_id AND o_id = :o_id \gset
    UPDATE order_line SET ol_delivery_d = CURRENT_TIMESTAMP
        WHERE ol_w_id = :w_id AND ol_d_id = :d_id AND ol_o_id = :o_id;
    SELECT SUM(ol_amount) AS total FROM order_line
        WHERE ol_w_id = :w_id AND ol_d_id = :d_id AND ol_o_id = :o_id \gset
    UPDATE customer SET c_balance = c_balance + :total, c_delivery_cnt = c_delivery_cnt + 1
        WHERE c_w_id = :w_id AND c_d_id = :d_id AND c_id = :o_c_id;
  \endif
\endrepeat
COMMIT;

\transaction stock_level weight 4 keying 2 * :wait_scale think think_time(5)
\set w_id home()
\set d_id :own_district
\set threshold random(10, 20)
BEGIN;
SELECT d_next_o_id AS o_id FROM district WHERE d_w_id = :w_id AND d_id = :d_id \gset
\set oldest :o_id - 20
SELECT COUNT(DISTINCT s_i_id) FROM order_line JOIN stock ON s_w_id = ol_w_id AND s_i_id = ol_i_id
    WHERE ol_w_id = :w_id AND ol_d_id = :d_id AND ol_o_id >= :oldest AND ol_o_id < :o_id
    AND s_quantity < :threshold;
COMMIT;

\include order_entry_checks
\include order_entry_tables
