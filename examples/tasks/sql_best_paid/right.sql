SELECT dept, name, salary
FROM staff AS s
WHERE salary = (SELECT MAX(salary) FROM staff WHERE dept = s.dept)
ORDER BY dept, name;
