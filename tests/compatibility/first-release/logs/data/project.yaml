title: Test project
